import { readFileSync } from "node:fs";
import { join } from "node:path";
import { dialects } from "../dialects/index.mjs";
import { conferee, library } from "../subjects/conferee.mjs";
import { bareTask, expecting, images, toolArguments, toolResults } from "./inputs.mjs";
import { longCall, longText, STEP, SUMMARY } from "./models.mjs";

const { DATABASE_URL } = process.env;
const DIALECTS = Object.keys(dialects);
const UPSTREAMS = [...DIALECTS, "gemini"];

const routes = {
  taught: { executor: "mock/pupil", advisors: [{ model: "mock/adviser" }] },
  handing: {
    executor: "mock/counter",
    advisors: [{ model: "mock-chat/counter" }],
    checkpoints: { stuck: 3 },
    handover: { plan_first: true, take_over: true },
  },
};

function host(name, subject, config) {
  const workload = { name, upstream: "messages", otherUpstreams: UPSTREAMS, config: { routes, ...config } };
  return { ...subject, name, title: name, args: (settings) => subject.args({ ...settings, workload }) };
}

const gateway = host("gateway", conferee);
const embedded = host("library", library);
const keyed = { ...host("keyed", conferee), signIn: withNewKey };
const postgres = host("postgres", conferee, { database_url: DATABASE_URL });

const call = (model, conversation, expected = SUMMARY) => ({
  request: { model, stream: true, ...conversation },
  expected,
});
const plain = (scale) => call("counter", toolResults(scale));

const pairs = DIALECTS.flatMap((client) =>
  UPSTREAMS.map((upstream) => ({ name: `${client}-${upstream}`, client, upstream })),
);

/**
 * A case runs on a `host`, in the `client` dialect, against Messages unless it picks another provider.
 * `call(scale, send)` gives the request to time and its expected reply, having used `send` to store whatever that needs.
 * Its cost is compared with the cheapest of its `siblings`, which carry about as many bytes.
 */
export const cases = [
  ...pairs.map(({ name, client, upstream }) => ({
    name,
    title: `${client} client, ${upstream} upstream`,
    client,
    siblings: pairs.map((pair) => pair.name).filter((other) => other !== name),
    call: (scale) => call(`mock-${upstream}/counter`, toolResults(scale)),
  })),
  { name: "restored", title: "route, hidden advice in every step", call: restored },
  { name: "handover", title: "route with handover", call: (scale) => call("handing", toolResults(scale)) },
  {
    name: "chain",
    title: "previous_response_id chain",
    client: "responses",
    siblings: ["responses-messages"],
    call: chain,
  },
  { name: "images", title: "base64 images", call: (scale) => call("counter", images(scale)) },
  {
    name: "arguments",
    title: "large arguments in the history",
    call: (scale) => call("counter", toolArguments(scale)),
  },
  {
    name: "long-text",
    title: "long text in the reply",
    siblings: ["long-call"],
    call: (scale) => call(`talker-${scale}`, bareTask(), longText(scale)),
  },
  {
    name: "long-call",
    title: "large arguments in the reply",
    siblings: ["long-text"],
    call: (scale) => call(`writer-${scale}`, bareTask(), longCall(scale)),
  },
  {
    name: "long-responses",
    title: "long text, responses client",
    client: "responses",
    siblings: ["long-text"],
    call: (scale) => call(`mock-chat/talker-${scale}`, bareTask(), longText(scale)),
  },
  {
    name: "generate",
    title: "library, generate (unstreamed)",
    host: embedded,
    call: (scale) => call("counter", { ...toolResults(scale), stream: false }),
  },
  { name: "fetch", title: "library, fetch", host: embedded, call: plain },
  { name: "key", title: "key with a rate and a budget", host: keyed, call: plain },
  { name: "pg", title: "PostgreSQL", host: postgres, call: plain },
  { name: "pg-restored", title: "PostgreSQL, hidden advice", host: postgres, siblings: ["restored"], call: restored },
  {
    name: "pg-chain",
    title: "PostgreSQL, response chain",
    host: postgres,
    client: "responses",
    siblings: ["chain"],
    call: chain,
  },
]
  .map((each) => ({ host: gateway, client: "chat", siblings: ["chat-messages"], ...each }))
  .filter((each) => each.host !== postgres || DATABASE_URL);

/** A reply is found again by its call's id, so each step can be taken on the bare task, in linear time. */
async function restored(scale, send) {
  const { tools, messages } = toolResults(scale);
  const history = [messages[0]];
  const results = messages.filter(({ role }) => role === "tool");
  for (const result of results) {
    const { callId: id } = await send(call("taught", bareTask(), STEP));
    const step = { role: "assistant", call: { id, name: STEP.tool, input: JSON.parse(STEP.arguments) } };
    history.push(step, { ...result, id });
  }
  // Each step has a mark in its result, and one in the advice that the client never saw.
  return call("taught", { system: expecting(2 * results.length), tools, messages: history });
}

/** Each link answers the call that ended the one before. */
async function chain(scale, send) {
  const { system, tools, messages } = toolResults(scale);
  let link = { messages: [messages[0]] };
  for (const result of messages.filter(({ role }) => role === "tool")) {
    const { id, callId } = await send(call("stepper", { ...bareTask(), ...link }, STEP));
    link = { previous: id, messages: [{ ...result, id: callId }] };
  }
  return call("counter", { system, tools, ...link });
}

/** Gives the server as a client sees it who holds a key whose limits are never reached. */
async function withNewKey(server) {
  const token = readFileSync(join(server.home, "data/admin-token"), "utf8").trim();
  const { body } = await server.http.request({
    origin: server.origin,
    path: "/admin/keys",
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify({ name: "bench", rpm: 1_000_000, budget_usd: 1_000_000 }),
  });
  const made = await body.json();
  if (!made.key) throw new Error(`No key was made: ${JSON.stringify(made)}`);
  return { ...server, headers: () => ({ authorization: `Bearer ${made.key}` }) };
}
