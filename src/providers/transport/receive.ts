import { type Ending, eventsOf, type Sink } from "../../core/events.ts";
import { Fault, type FaultCode } from "../../core/fault.ts";
import { isObject, parseJson } from "../../core/json.ts";
import { PartStream } from "../../dialects/part-stream.ts";
import type { SendOptions } from "../provider.ts";
import { unframe } from "./framing.ts";
import type { Network } from "./network.ts";
import type { ProviderResponse } from "./post.ts";
import { StallWatch } from "./stall.ts";

const SPACE = 0x20;

/** Some providers send white space ahead of a body, to keep the connection open. */
export async function readResponseText(response: ProviderResponse, { idleMs }: Network): Promise<string> {
  const watch = new StallWatch(idleMs);
  const chunks: Buffer[] = [];
  await response.pump((chunk) => {
    watch.saw(chunk.some((byte) => byte > SPACE));
    chunks.push(chunk);
  });
  return Buffer.concat(chunks).toString();
}

export async function receiveWhole(
  response: ProviderResponse,
  network: Network,
  { dialect, request }: SendOptions,
  sink: Sink,
): Promise<Ending> {
  const body = parseJson(await readResponseText(response, network));
  if (!isObject(body)) {
    throw new Fault("upstream_broken", "the reply is not a JSON object; check the provider's base_url");
  }
  const { parts, ...ending } = dialect.readReply(body, request);
  await sink([{ type: "start", usage: ending.usage, wire: ending.wire }, ...parts.flatMap(eventsOf)]);
  return ending;
}

const CONNECTION_FAULTS: readonly FaultCode[] = ["upstream_broken", "upstream_unreachable"];

/** A longer chunk has many deltas already, and more are likely to be waiting. */
const TRICKLE_BYTES = 8192;

/** Deltas that trickle in are gathered until the next beat, and so share their parsing and a write to the client. */
export async function receiveStream(
  response: ProviderResponse,
  network: Network,
  { dialect, request, isMidPart }: SendOptions,
  sink: Sink,
): Promise<Ending> {
  const parts = new PartStream();
  const reader = dialect.readStream(parts, request);
  const feed = await unframe(response.contentType, dialect.framing, (data) => reader.read(data));
  const watch = new StallWatch(network.idleMs);
  const flush = () => {
    const events = parts.take();
    return events.length ? sink(events) : undefined;
  };
  /** Some servers leave out the blank line that would end their last event. */
  const endWithLastEvent = () => {
    if (response.contentType.startsWith("text/")) feed(Buffer.from("\n\n"));
    return reader.end();
  };
  const take = (chunk: Buffer) => {
    const before = parts.progress;
    feed(chunk);
    watch.saw(parts.progress > before);
    // Time spent waiting for a slow client is not the provider's.
    return flush()?.then(() => parts.progress > before && watch.saw(true));
  };
  const gatherUntil = (taken: Buffer) =>
    taken.length < TRICKLE_BYTES && isMidPart?.() ? network.nextBeat() : undefined;
  try {
    await response.pump(take, gatherUntil);
    const ending = reader.end() ?? endWithLastEvent();
    if (!ending) throw new Fault("upstream_broken", "the stream ended before the reply did");
    return ending;
  } catch (error) {
    // A reply that is whole stays so, whatever follows it: a reset, or a line that is no event.
    const ending = error instanceof Fault && CONNECTION_FAULTS.includes(error.code) && reader.end();
    if (ending) return ending;
    throw error;
  } finally {
    // Whatever preceded an error in its chunk is still part of the reply.
    await flush();
  }
}
