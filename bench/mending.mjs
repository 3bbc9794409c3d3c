// What mending adds to the CPU time of translating a clean Chat stream for a Messages client: node bench/mending.mjs
// No socket is involved, so this overstates its share of a real turn.
import { said } from "../dist/core/transcript.js";
import { MessagesStreamWriter } from "../dist/dialects/messages/write-reply.js";
import { PartStream } from "../dist/dialects/part-stream.js";
import { Mender } from "../dist/providers/mend/mender.js";
import { prepareRequest } from "../dist/providers/prepare/prepare-request.js";

const TOKENS = 2000;
const STREAMS = 5;
const ROUNDS = 40;

const schema = { type: "object", properties: { content: { type: "string" } } };
const tools = Array.from({ length: 20 }, (_, n) => ({ kind: "function", name: `tool_${n}`, schema }));
const request = { model: "m", messages: [said("user", "Go.")], tools, stream: true };
const prepared = prepareRequest(request, { model: "m", profile: {}, provider: { name: "up", dialect: "chat" } });

const envelope = { id: "chatcmpl-1", object: "chat.completion.chunk", created: 1, model: "m" };
const chunk = (delta, finish_reason = null) =>
  Buffer.from(`data: ${JSON.stringify({ ...envelope, choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
const tokensOf = (text) =>
  text
    .repeat(TOKENS)
    .match(/[\s\S]{1,4}/g)
    .slice(0, TOKENS);
const fragment = (text, name) => chunk({ tool_calls: [{ index: 0, function: { name, arguments: text } }] });

const REPLIES = {
  prose: tokensOf("The query is slow because it reads every row. Add an index, and measure again.\n").map((content) =>
    chunk({ content }),
  ),
  code: tokensOf("```tsx\nconst rows: Row[] = items.map((item) => <li key={item[0]}>{item[1]}</li>);\n```\n").map(
    (content) => chunk({ content }),
  ),
  call: [
    fragment('{"content":"', "tool_9"),
    ...tokensOf("const rows = items.map(String); ").map((text) => fragment(text)),
    fragment('"}'),
  ],
};

function translate(chunks, mends) {
  const parts = new PartStream();
  const reader = prepared.dialect.readStream(parts);
  const feed = prepared.dialect.framing((data) => reader.read(data));
  const writer = new MessagesStreamWriter({ id: "turn_1", request, at: 0 });
  const mender = mends && new Mender(prepared, {});
  let written = "";
  const flush = () => {
    const events = parts.take();
    // The text is kept in either case, in case its usage has to be estimated.
    if (!mender) for (const event of events) if (event.type === "delta") written += event.text;
    return Buffer.from((mender ? mender.mend(events) : events).map((event) => writer.write(event)).join(""));
  };
  for (const bytes of [...chunks, chunk({}, "stop")]) {
    feed(bytes);
    flush();
  }
  reader.end();
  flush();
  return written;
}

function microseconds(chunks, mends) {
  const before = process.cpuUsage();
  for (let n = 0; n < STREAMS; n += 1) translate(chunks, mends);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / STREAMS / TOKENS;
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

for (const [name, chunks] of Object.entries(REPLIES)) {
  const rounds = Array.from({ length: ROUNDS }, () => [microseconds(chunks, false), microseconds(chunks, true)]);
  const [plain, added] = [median(rounds.map(([without]) => without)), median(rounds.map(([a, b]) => b - a))];
  console.log(
    `${name}: ${plain.toFixed(2)} µs a token, and ${added.toFixed(2)} µs (${((100 * added) / plain).toFixed(1)}%) more with mending`,
  );
}
