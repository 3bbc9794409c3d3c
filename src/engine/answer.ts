import type { Reply } from "../core/events.ts";
import { asFault } from "../core/fault.ts";
import type { JsonObject } from "../core/json.ts";
import type { Dialect, StreamWriter } from "../dialects/dialect.ts";
import { type Resolved, resolveReferences } from "../dialects/responses/references.ts";
import { conversationOf, isSideRequest } from "./clients.ts";
import type { Engine } from "./engine.ts";
import { type Incoming, type Outlet, type ResponseHeaders, readBody, STREAM_HEADERS, sendJson } from "./exchange.ts";
import { type Alongside, Turn } from "./turn.ts";

async function begin(engine: Engine, dialect: Dialect, incoming: Incoming) {
  const { id, caller, headers, signal } = incoming;
  const sent = readBody(incoming);
  const { body, stored }: Resolved =
    dialect.name === "responses"
      ? await resolveReferences(sent, {
          history: (previous) => engine.responses.history(caller.owner, previous),
          items: (ids) => engine.responses.items(caller.owner, ids),
        })
      : { body: sent };
  const request = dialect.readRequest(body, headers);
  const turn = new Turn(engine, request, {
    id,
    caller,
    signal,
    conversation: conversationOf(headers),
    traceparent: /^00-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/.exec(String(headers.traceparent))?.[0],
    side: isSideRequest(request, headers),
  });
  return { request, turn, stored };
}

export async function countTokens(engine: Engine, dialect: Dialect, incoming: Incoming): Promise<JsonObject> {
  const { turn } = await begin(engine, dialect, incoming);
  return { input_tokens: await turn.countTokens() };
}

/** Answers a request for a model's reply. Throws a Fault only while it can still become the response's status. */
export async function answer(engine: Engine, dialect: Dialect, incoming: Incoming, outlet: Outlet): Promise<void> {
  const { request, turn, stored } = await begin(engine, dialect, incoming);
  const answering = { id: incoming.id, request, at: turn.at };
  let whole: JsonObject | undefined;
  const written = (reply: Reply) => {
    whole ??= dialect.writeReply(reply, answering);
    return whole;
  };
  const keep: Alongside = (reply, memory) =>
    stored && engine.responses.save(incoming.caller.owner, { memory, ...stored, response: written(reply) });
  if (request.stream) return stream(engine, turn, dialect.writeStream(answering), keep, incoming.id, outlet);
  const reply = await turn.run(() => undefined, keep);
  sendJson(outlet, incoming.id, written(reply), 200, headersOf(turn));
}

/** The headers wait for the first content or heartbeat, so that an early failure still gets its own status. */
async function stream(engine: Engine, turn: Turn, writer: StreamWriter, keep: Alongside, id: string, outlet: Outlet) {
  let opened = false;
  let behind: Promise<void> | undefined;
  const open = () => {
    if (!opened) outlet.open({ "x-request-id": id, ...STREAM_HEADERS, ...headersOf(turn) });
    opened = true;
  };
  const write = (text: string) => {
    open();
    heartbeat.refresh();
    behind = outlet.write(text)?.then(() => (behind = undefined));
    return behind;
  };
  const heartbeat = setTimeout(
    () => (behind ? heartbeat.refresh() : write(writer.heartbeat())),
    engine.config.timeouts.heartbeat_s * 1000,
  );
  try {
    const reply = await turn.run((events) => {
      let text = "";
      for (const event of events) text += writer.write(event);
      return text ? write(text) : undefined;
    }, keep);
    open();
    outlet.end(writer.end(reply));
  } catch (error) {
    if (!opened) throw error;
    engine.report(error);
    outlet.end(writer.fail(asFault(error)));
  } finally {
    clearTimeout(heartbeat);
  }
}

const asHeader = (texts: Iterable<string>) =>
  [...texts]
    .join(", ")
    .slice(0, 1000)
    .replace(/[^\x20-\x7e]/g, "?");

function headersOf({ tally, conversation }: Turn): ResponseHeaders {
  const headers: ResponseHeaders = {};
  if (conversation) headers["x-conferee-conversation"] = conversation;
  if (tally.dropped.size) headers["x-conferee-dropped"] = asHeader(tally.dropped);
  if (tally.warnings.length) headers["x-conferee-warning"] = asHeader(tally.warnings);
  return headers;
}
