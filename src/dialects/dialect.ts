import type { Ending, Reply, ReplyEvent } from "../core/events.ts";
import type { Fault } from "../core/fault.ts";
import type { JsonObject } from "../core/json.ts";
import type { Profile } from "../core/profile.ts";
import type { Headers, ModelRequest } from "../core/request.ts";
import type { DialectName } from "../core/wire.ts";
import type { PartStream } from "./part-stream.ts";

/** The turn that a reply answers. */
export type ReplyContext = {
  readonly id: string;
  readonly request: ModelRequest;
  /** When it began, in milliseconds since the epoch. */
  readonly at: number;
};

/** Turns events into server-sent event text. It ends with one call to `end` or `fail`. */
export type StreamWriter = {
  write(event: ReplyEvent): string;
  heartbeat(): string;
  end(reply: Reply): string;
  fail(fault: Fault): string;
};

/** Feeds a provider's server-sent events into a `PartStream`. */
export type StreamReader = {
  /** Takes one event's data. Throws a Fault if that is an error or malformed. */
  read(data: string): void;
  /** Called when the stream is over. Undefined if it stopped short. */
  end(): Ending | undefined;
};

export type UpstreamRequest = { readonly body: JsonObject; readonly headers: Readonly<Record<string, string>> };

/** One wire format, in both directions. Readers throw a Fault on what they can't read. */
export type Dialect = {
  readonly name: DialectName;
  readonly path: string;

  readRequest(body: JsonObject, headers: Headers): ModelRequest;
  writeReply(reply: Reply, context: ReplyContext): JsonObject;
  writeStream(context: ReplyContext): StreamWriter;
  writeFault(fault: Fault): JsonObject;

  /** Takes a request that has been prepared for the model. */
  writeRequest(request: ModelRequest, profile: Profile): UpstreamRequest;
  readReply(body: JsonObject): Reply;
  readStream(parts: PartStream): StreamReader;
};
