import { conversationOf, type Speaker, speakerOf, threadOf } from "../clients/identify.ts";
import { lengthOf } from "../core/estimate.ts";
import type { Reply } from "../core/events.ts";
import { asFault } from "../core/fault.ts";
import { type JsonObject, stringOf } from "../core/json.ts";
import type { ClientDialect, CompactionEndpoint } from "../dialects/dialect.ts";
import type { ConversationCache } from "../engine/conversation-caches.ts";
import type { Engine } from "../engine/engine.ts";
import type { TurnOptions } from "../engine/turn/prepare-turn.ts";
import { type StoreWithTurn, Turn } from "../engine/turn/turn.ts";
import { EventStream } from "./event-stream.ts";
import {
  type ClientRequest,
  type ResponseHeaders,
  type ResponseWriter,
  readBody,
  STREAM_HEADERS,
  sendJson,
} from "./exchange.ts";

async function readResolved(
  engine: Engine,
  dialect: ClientDialect,
  incoming: ClientRequest,
  cache?: ConversationCache,
) {
  const { owner } = incoming.caller;
  const sent = readBody(incoming, cache?.reader);
  const resolved = await dialect.resolveReferences?.(sent, {
    history: (previous) => engine.responses.history(owner, previous),
    items: (ids) => engine.responses.items(owner, ids),
  });
  return resolved ?? { body: sent, stored: undefined };
}

const turnOptions = (
  { id, caller, headers, signal, body, hold, fixed }: ClientRequest,
  speaker: Speaker,
  cache?: ConversationCache,
): TurnOptions => ({
  id,
  caller,
  signal,
  cache,
  onRestored: (messages) => hold?.(Math.max(0, lengthOf(messages) - (body?.length ?? 0))),
  conversation: conversationOf(headers),
  traceparent: /^00-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/.exec(String(headers.traceparent))?.[0],
  speaker,
  advisor: stringOf(headers["x-conferee-advisor"])?.trim() || undefined,
  ...fixed,
});

async function begin(engine: Engine, dialect: ClientDialect, incoming: ClientRequest, cache?: ConversationCache) {
  const { body, stored } = await readResolved(engine, dialect, incoming, cache);
  const request = dialect.readRequest(body, incoming.headers);
  const turn = new Turn(engine, request, turnOptions(incoming, speakerOf(request, incoming.headers), cache));
  return { request, turn, stored };
}

export async function countTokens(engine: Engine, dialect: ClientDialect, incoming: ClientRequest): Promise<number> {
  const { turn } = await begin(engine, dialect, incoming);
  return turn.countTokens();
}

/** Has the model summarise a history, in a turn that is housekeeping and so gets no advice. */
export async function compact(
  engine: Engine,
  dialect: ClientDialect,
  compacting: CompactionEndpoint,
  incoming: ClientRequest,
): Promise<JsonObject> {
  const { body } = await readResolved(engine, dialect, incoming);
  const request = dialect.readRequest(compacting.ask(body), incoming.headers);
  const { agent } = speakerOf(request, incoming.headers);
  const turn = new Turn(engine, request, turnOptions(incoming, { agent, role: "side" }));
  return compacting.write(body, await turn.run(() => undefined), { id: incoming.id, request, at: turn.at });
}

/** Answers a request for a model's reply. Throws a Fault only while it can still become the response's status. */
export const answer = (
  engine: Engine,
  dialect: ClientDialect,
  incoming: ClientRequest,
  response: ResponseWriter,
): Promise<void> =>
  engine.caches.using(incoming.caller.owner, threadOf(incoming.headers, incoming.body), (cache) =>
    respond(engine, dialect, incoming, response, cache),
  );

async function respond(
  engine: Engine,
  dialect: ClientDialect,
  incoming: ClientRequest,
  responseWriter: ResponseWriter,
  cache?: ConversationCache,
): Promise<void> {
  const { request, turn, stored } = await begin(engine, dialect, incoming, cache);
  const context = { id: incoming.id, request, at: turn.at };
  let whole: JsonObject | undefined;
  const written = (reply: Reply) => {
    whole ??= dialect.writeReply(reply, context);
    return whole;
  };
  const keep: StoreWithTurn = (reply, memoryId) =>
    stored && engine.responses.save(incoming.caller.owner, { memory: memoryId(), ...stored, response: written(reply) });
  if (!request.stream) {
    const reply = await turn.run(() => undefined, keep);
    return sendJson(responseWriter, incoming.id, written(reply), 200, headersOf(turn));
  }
  const events = new EventStream({
    writer: dialect.writeStream(context),
    response: responseWriter,
    headers: () => ({ "x-request-id": incoming.id, ...STREAM_HEADERS, ...headersOf(turn) }),
    heartbeatMs: engine.config.timeouts.heartbeat_s * 1000,
  });
  try {
    events.end(await turn.run(events.sink, keep));
  } catch (error) {
    if (!events.fail(asFault(error))) throw error;
    engine.report(error);
  }
}

const asHeader = (texts: readonly string[]) =>
  [...new Set(texts)]
    .join(", ")
    .slice(0, 1000)
    .replace(/[^\x20-\x7e]/g, "?");

function headersOf({ tally, conversation }: Turn): ResponseHeaders {
  const headers: ResponseHeaders = {};
  if (conversation) headers["x-conferee-conversation"] = conversation;
  if (tally.dropped.length) headers["x-conferee-dropped"] = asHeader(tally.dropped);
  if (tally.warnings.length) headers["x-conferee-warning"] = asHeader(tally.warnings);
  return headers;
}
