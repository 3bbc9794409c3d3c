// One HTTP exchange of the client API, apart from any server.

import { stringifyExact } from "../core/exact-json.ts";
import { asFault, Fault } from "../core/fault.ts";
import { isObject, type JsonObject, MAX_VALUES, parseWithinLimits } from "../core/json.ts";
import type { Headers } from "../core/request.ts";
import type { ClientDialect } from "../dialects/dialect.ts";
import type { TurnOptions } from "../engine/turn/prepare-turn.ts";
import type { Caller } from "../keys/caller.ts";
import type { JsonReader } from "../reuse/json-reader.ts";

export type ClientRequest = {
  /** The turn's id, which the response carries as `x-request-id`. */
  readonly id: string;
  readonly caller: Caller;
  readonly headers: Headers;
  readonly body?: Uint8Array;
  /** Says that the request takes this many bytes more than its body. Throws an `overloaded` Fault if there is no room. */
  readonly hold?: (bytes: number) => void;
  /** The id in the path. */
  readonly param?: string;
  readonly query?: unknown;
  /** Aborted with an `aborted` Fault when the client leaves. */
  readonly signal: AbortSignal;
  /** What the server fixes for its turns, whatever the request says. */
  readonly fixed?: Pick<TurnOptions, "conversation" | "masked" | "evaluation">;
};

export type ResponseHeaders = Record<string, string>;

/** Where a response goes: `send` for a whole one, or `open`, any number of `write`s, and `end` for a stream. */
export type ResponseWriter = {
  send(status: number, headers: ResponseHeaders, body: string): void;
  open(headers: ResponseHeaders): void;
  /** Returns a promise if the client is behind, which settles when it has caught up or left. */
  write(text: string): Promise<void> | undefined;
  end(text: string): void;
};

export const STREAM_HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-cache",
  "x-accel-buffering": "no",
};

export const clientLeft = (): Fault => new Fault("aborted", "The client closed the connection.");

export const tooLarge = (megabytes: number): Fault =>
  new Fault("too_large", `The request body is larger than ${megabytes} MB (limits.body_mb).`);

/** Parsed, a value as short as `{}` takes as much memory as this many bytes of text. */
const BYTES_PER_VALUE = 16;

const decoder = new TextDecoder();

export function readBody(
  { body, headers, hold }: Pick<ClientRequest, "body" | "headers" | "hold">,
  reader?: JsonReader,
): JsonObject {
  const encoding = headers["content-encoding"] ?? "identity";
  if (encoding !== "identity")
    throw new Fault("invalid_request", "content-encoding: send the JSON body uncompressed.", { status: 415 });
  let json: unknown = body && reader?.read(Buffer.from(body.buffer, body.byteOffset, body.length));
  const holdValues = ({ values }: { values: number }) => hold?.(values * BYTES_PER_VALUE);
  if (json && reader) holdValues(reader.size);
  try {
    json ??= parseWithinLimits(decoder.decode(body), MAX_VALUES, holdValues);
  } catch (error) {
    if (error instanceof Fault) throw error;
    if (error instanceof RangeError) throw new Fault("invalid_request", `The request body's JSON ${error.message}.`);
    const position = /at position \d+/.exec(String(error));
    throw new Fault("invalid_request", `The request body is not valid JSON${position ? ` (${position[0]})` : ""}.`);
  }
  if (!isObject(json)) throw new Fault("invalid_request", "The request body must be a JSON object.");
  return json;
}

export function sendJson(
  responseWriter: ResponseWriter,
  id: string,
  body: unknown,
  status = 200,
  headers?: ResponseHeaders,
): void {
  responseWriter.send(
    status,
    { "content-type": "application/json", "x-request-id": id, ...headers },
    stringifyExact(body),
  );
}

export function sendFault(responseWriter: ResponseWriter, id: string, dialect: ClientDialect, error: unknown): void {
  const fault = asFault(error);
  const headers: ResponseHeaders = {};
  if (fault.retryAfterMs !== undefined) headers["retry-after"] = String(Math.ceil(fault.retryAfterMs / 1000));
  if (fault.noRetry) headers["x-should-retry"] = "false";
  sendJson(responseWriter, id, dialect.writeFault(fault), fault.status, headers);
}
