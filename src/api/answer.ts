import { conversationOf, speakerOf } from "../clients/identify.ts";
import type { Reply } from "../core/events.ts";
import { asFault } from "../core/fault.ts";
import { type JsonObject, stringOf } from "../core/json.ts";
import type { ClientDialect, StreamWriter } from "../dialects/dialect.ts";
import type { Engine } from "../engine/engine.ts";
import { type StoreWithTurn, Turn } from "../engine/turn.ts";
import {
  type ClientRequest,
  type ResponseHeaders,
  type ResponseWriter,
  readBody,
  STREAM_HEADERS,
  sendJson,
} from "./exchange.ts";

async function begin(engine: Engine, dialect: ClientDialect, incoming: ClientRequest) {
  const { id, caller, headers, signal } = incoming;
  const sent = readBody(incoming);
  const resolved = await dialect.resolveReferences?.(sent, {
    history: (previous) => engine.responses.history(caller.owner, previous),
    items: (ids) => engine.responses.items(caller.owner, ids),
  });
  const { body = sent, stored } = resolved ?? {};
  const request = dialect.readRequest(body, headers);
  const turn = new Turn(engine, request, {
    id,
    caller,
    signal,
    conversation: conversationOf(headers),
    traceparent: /^00-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/.exec(String(headers.traceparent))?.[0],
    speaker: speakerOf(request, headers),
    advisor: stringOf(headers["x-conferee-advisor"])?.trim() || undefined,
  });
  return { request, turn, stored };
}

export async function countTokens(engine: Engine, dialect: ClientDialect, incoming: ClientRequest): Promise<number> {
  const { turn } = await begin(engine, dialect, incoming);
  return turn.countTokens();
}

/** Answers a request for a model's reply. Throws a Fault only while it can still become the response's status. */
export async function answer(
  engine: Engine,
  dialect: ClientDialect,
  incoming: ClientRequest,
  responseWriter: ResponseWriter,
): Promise<void> {
  const { request, turn, stored } = await begin(engine, dialect, incoming);
  const context = { id: incoming.id, request, at: turn.at };
  let whole: JsonObject | undefined;
  const written = (reply: Reply) => {
    whole ??= dialect.writeReply(reply, context);
    return whole;
  };
  const keep: StoreWithTurn = (reply, memory) =>
    stored && engine.responses.save(incoming.caller.owner, { memory, ...stored, response: written(reply) });
  if (request.stream) return stream(engine, turn, dialect.writeStream(context), keep, incoming.id, responseWriter);
  const reply = await turn.run(() => undefined, keep);
  sendJson(responseWriter, incoming.id, written(reply), 200, headersOf(turn));
}

/** The headers wait for the first content or heartbeat, so that an early failure still gets its own status. */
async function stream(
  engine: Engine,
  turn: Turn,
  writer: StreamWriter,
  keep: StoreWithTurn,
  id: string,
  responseWriter: ResponseWriter,
) {
  let opened = false;
  let behind: Promise<void> | undefined;
  const open = () => {
    if (!opened) responseWriter.open({ "x-request-id": id, ...STREAM_HEADERS, ...headersOf(turn) });
    opened = true;
  };
  const write = (text: string) => {
    open();
    heartbeat.refresh();
    behind = responseWriter.write(text)?.then(() => (behind = undefined));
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
    responseWriter.end(writer.end(reply));
  } catch (error) {
    if (!opened) throw error;
    engine.report(error);
    responseWriter.end(writer.fail(asFault(error)));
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
