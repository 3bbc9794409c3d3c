import { type Ending, eventsOf, type Sink } from "../../core/events.ts";
import { Fault, type FaultCode } from "../../core/fault.ts";
import { isObject, parseJson } from "../../core/json.ts";
import type { UpstreamDialect } from "../../dialects/dialect.ts";
import { PartStream } from "../../dialects/part-stream.ts";
import { unframe } from "./framing.ts";
import { type Response, readText } from "./post.ts";

export async function receiveWhole(response: Response, dialect: UpstreamDialect, sink: Sink): Promise<Ending> {
  const body = parseJson(await readText(response));
  if (!isObject(body)) {
    throw new Fault("upstream_broken", "the reply is not a JSON object; check the provider's base_url");
  }
  const { parts, ...ending } = dialect.readReply(body);
  await sink([{ type: "start", usage: ending.usage, wire: ending.wire }, ...parts.flatMap(eventsOf)]);
  return ending;
}

const ODD_ENDINGS: readonly FaultCode[] = ["upstream_broken", "upstream_unreachable"];

export async function receiveStream(response: Response, dialect: UpstreamDialect, sink: Sink): Promise<Ending> {
  const parts = new PartStream();
  const reader = dialect.readStream(parts);
  const feed = await unframe(response.contentType, dialect.framing, reader.read);
  const flush = () => {
    const events = parts.take();
    return events.length ? sink(events) : undefined;
  };
  /** Some servers leave out the blank line that would end their last event. */
  const endWithLastEvent = () => {
    if (response.contentType.startsWith("text/")) feed(Buffer.from("\n\n"));
    return reader.end();
  };
  try {
    await response.pump((chunk) => {
      feed(chunk);
      return flush();
    });
    const ending = reader.end() ?? endWithLastEvent();
    if (!ending) throw new Fault("upstream_broken", "the stream ended before the reply did");
    return ending;
  } catch (error) {
    // A reply that is whole stays so, whatever follows it: a reset, or a line that is no event.
    const ending = error instanceof Fault && ODD_ENDINGS.includes(error.code) && reader.end();
    if (ending) return ending;
    throw error;
  } finally {
    // Whatever preceded an error in its chunk is still part of the reply.
    await flush();
  }
}
