// A provider in all three dialects that keeps no state. Each prompt names its own fate, as `[fate tag]`.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { dialectOf } from "../../dist/dialects/index.js";
import { eventsInPieces, renderReply } from "../../dist/testing/reply.js";

const ADVICE = "Add the index first.";
/** Only a whole reply to the right request ends like this. */
export const answerTo = (tag) => `Done ${tag}.`;

const LONG = "All work and no play. ".repeat(12_000);

const refuse = (status) => (response) =>
  response.writeHead(status, { "retry-after": "0" }).end('{"error":{"type":"api_error","message":"injected"}}');
const half = (body) => body.slice(0, body.length >> 1);

/** Each is given the response, and the body that should have been sent. */
export const FAULTS = {
  429: refuse(429),
  500: refuse(500),
  503: refuse(503),
  cut: (response, body) => response.write(half(body), () => response.destroy()),
  short: (response, body) => response.end(half(body)),
  silence() {},
  stall: (response, body) => response.write(half(body)),
  garbage: (response, body) => response.end(`${half(body)}\0<html>\n\ndata: {]\n\n`),
};

function bodyOf(dialect, request, parts) {
  const reply = renderReply({ parts }, dialect.name, "soak", 100);
  const answering = { id: "turn_soak", request, at: Date.now() };
  if (!request.stream) return JSON.stringify(dialect.writeReply(reply, answering));
  const writer = dialect.writeStream(answering);
  const events = parts[0] === LONG ? longEvents(reply) : eventsInPieces(reply);
  return events.map((event) => writer.write(event)).join("") + writer.end(reply);
}

/** A long text goes in one piece, which fills a slow reader's buffers at little cost. */
const longEvents = (reply) =>
  eventsInPieces({ ...reply, parts: [{ kind: "text", text: "*" }, ...reply.parts.slice(1)] }).map((event) =>
    event.type === "delta" && event.text === "*" ? { ...event, text: LONG } : event,
  );

export async function startProvider() {
  const server = createServer(async (incoming, response) => {
    const raw = await text(incoming).catch(() => undefined);
    if (!raw) return;
    const dialect = dialectOf(incoming.url, incoming.headers);
    const request = dialect.readRequest(JSON.parse(raw), incoming.headers);
    const [prompt, fate, tag] = /\[([\w-]+) (t\d+)\]/.exec(raw);
    const advises = request.model === "big";
    const asks = request.tools.length && request.messages.at(-1).parts.every(({ kind }) => kind === "text");
    const answer = advises ? [ADVICE] : [...(fate === "slow-reader" ? [LONG] : []), answerTo(tag)];
    const body = bodyOf(dialect, request, asks ? [{ call: request.tools[0].name, input: { prompt } }] : answer);
    // A client that means to leave must not be answered first.
    const fault = fate === "disconnect" ? FAULTS.stall : FAULTS[advises ? /^advisor-(.*)/.exec(fate)?.[1] : fate];
    response.setHeader("content-type", request.stream ? "text/event-stream" : "application/json");
    if (fault) fault(response, body);
    else response.end(body);
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}
