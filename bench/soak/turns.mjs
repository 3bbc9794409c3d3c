// What each turn asks for, and how its outcome is judged.
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { answerTo, FAULTS } from "./provider.mjs";

const HUNG_MS = 60_000;

export const APIS = {
  messages: {
    path: "/v1/messages",
    textOf: (reply) => reply.content.map((block) => block.text ?? "").join(""),
    deltaOf: (event) => event.delta?.text,
    ended: (stream) => stream.includes('"message_stop"'),
  },
  chat: {
    path: "/v1/chat/completions",
    textOf: (reply) => reply.choices[0].message.content,
    deltaOf: (event) => event.choices?.[0]?.delta.content,
    ended: (stream) => /"finish_reason":"(stop|length|tool_calls)"/.test(stream),
  },
  responses: {
    path: "/v1/responses",
    textOf: (reply) =>
      reply.output
        .flatMap((item) => item.content ?? [])
        .map((part) => part.text)
        .join(""),
    deltaOf: (event) => (event.type === "response.output_text.delta" ? event.delta : ""),
    ended: (stream) => stream.includes('"response.completed"'),
  },
};
const NAMES = Object.keys(APIS);

/** One turn in 256 meets each of these. */
const FATES = [
  ...Object.keys(FAULTS).flatMap((fault) => [fault, `advisor-${fault}`]),
  "slow-reader",
  "disconnect",
  "disconnect",
];

/** The same number always gives the same turn. */
export function turnNumbered(number) {
  const dice = createHash("sha256").update(String(number)).digest();
  const [api, up, advisorUp] = [0, 1, 2].map((index) => NAMES[dice[index] % 3]);
  const [fate, tag, stream] = [FATES[dice[3]] ?? "fine", `t${number}`, dice[4] % 2 === 0];
  const advised = dice[5] % 5 === 0 || fate.startsWith("advisor");
  const routed = advised && dice[6] % 2 === 0;
  const earlier = [
    { role: "user", content: "Hello." },
    { role: "assistant", content: "Hello." },
  ];
  const history = [...(dice[7] % 4 ? [] : earlier), { role: "user", content: `[${fate} ${tag}]` }];
  const body = {
    model: routed ? up : `${up}/small`,
    stream,
    ...(api === "responses" ? { input: history } : { messages: history, max_tokens: 100 }),
    tools: advised && !routed ? [{ type: "conferee:advisor", parameters: { model: `${advisorUp}/big` } }] : undefined,
  };
  return { api: APIS[api], fate, tag, stream, advised, body: JSON.stringify(body), leavesAfterMs: dice[8] };
}

const BULK = "All work and no play ✓ ".repeat(4000);

/** Made ahead, since the provider shares this process and would fall silent while a burst of them was serialised. */
const LARGE_TURNS = NAMES.map((name, index) => {
  const tag = `t${index}`;
  const messages = Array.from({ length: 281 }, (_, at) => ({
    role: at % 2 ? "assistant" : "user",
    content: at ? BULK : `[fine ${tag}]`,
  }));
  const body = Buffer.from(JSON.stringify({ model: `${name}/small`, messages }));
  return { api: APIS.chat, fate: "fine", tag, stream: false, isLarge: true, body };
});

/** A turn of 28 MB, which is within the limit on a body. */
export const largeTurn = (number) => LARGE_TURNS[number % LARGE_TURNS.length];

/** Gives `answered`, `refused`, `left` or `broken` (the connection), or else what is wrong. */
export async function play(turn, http, headers) {
  const { api, fate, body } = turn;
  const leaving = new AbortController();
  const timer = setTimeout(() => leaving.abort(), fate === "disconnect" ? turn.leavesAfterMs : HUNG_MS);
  let response;
  const chunks = [];
  try {
    response = await http.request({ path: api.path, method: "POST", headers, body, signal: leaving.signal });
    for await (const chunk of response.body) {
      chunks.push(chunk);
      if (fate === "slow-reader" && chunks.length < 5) await sleep(200);
    }
  } catch {
    if (!leaving.signal.aborted) return { outcome: "broken" };
    return { outcome: fate === "disconnect" ? "left" : "hung" };
  } finally {
    clearTimeout(timer);
  }
  const text = Buffer.concat(chunks).toString();
  return { outcome: judge(turn, response.statusCode, text), id: response.headers["x-request-id"], text };
}

function judge({ api, fate, tag, stream, isLarge }, status, text) {
  if (isLarge && text.includes("limits.in_flight_mb")) return "refused";
  const doomed = Object.hasOwn(FAULTS, fate);
  if (status !== 200 || (stream && !api.ended(text))) {
    if (!text.includes('"error"')) return "ended without an error";
    return doomed ? "refused" : "failed without cause";
  }
  const said = stream
    ? (text.match(/(?<=^data: )\{.*/gm) ?? []).map((data) => api.deltaOf(JSON.parse(data)) ?? "").join("")
    : api.textOf(JSON.parse(text));
  return !doomed && said?.endsWith(answerTo(tag)) ? "answered" : "invented success";
}
