import type { EventStreamCodec } from "@smithy/eventstream-codec";
import { objectOf, parseJson } from "../../core/json.ts";
import type { Framing } from "../../dialects/dialect.ts";

type OnData = Parameters<Framing>[0];
type Feed = ReturnType<Framing>;

/** Reads a stream in its dialect's `framing`, unless Bedrock has wrapped the events in its own. */
export const unframe = (contentType: string, framing: Framing, onData: OnData): Feed | Promise<Feed> =>
  contentType.startsWith("application/vnd.amazon.eventstream") ? unframeAws(onData) : framing(onData);

/** Each frame begins with its own length. The codec checks the rest, and throws on a damaged one. */
async function unframeAws(onData: OnData): Promise<Feed> {
  const { EventStreamCodec } = await import("@smithy/eventstream-codec");
  const codec = new EventStreamCodec(
    (bytes: Uint8Array) => Buffer.from(bytes).toString(),
    (text) => Buffer.from(text),
  );
  let pieces: Buffer[] = [];
  let missing = 0;
  return (chunk) => {
    pieces.push(chunk);
    missing -= chunk.length;
    // Joining the pieces of a long frame as each one arrives would take quadratic time.
    if (missing > 0) return;
    let held = Buffer.concat(pieces);
    while (held.length >= 4 && held.length >= held.readUInt32BE()) {
      const length = held.readUInt32BE();
      const data = dataOf(codec.decode(held.subarray(0, length)));
      held = held.subarray(length);
      if (data) onData(data);
    }
    pieces = [held];
    missing = held.length >= 4 ? held.readUInt32BE() - held.length : 0;
  };
}

const ERROR_TYPES = new Map([
  ["throttlingException", "rate_limit_error"],
  ["validationException", "invalid_request_error"],
  ["serviceUnavailableException", "overloaded_error"],
]);

/** The Messages event in a Bedrock frame. An exception becomes the error event that Anthropic would have sent. */
function dataOf({ headers, body }: ReturnType<EventStreamCodec["decode"]>): string | undefined {
  const header = (name: string) => headers[name]?.value.toString();
  const payload = objectOf(parseJson(Buffer.from(body).toString()));
  if (header(":message-type") === "event") {
    return typeof payload.bytes === "string" ? Buffer.from(payload.bytes, "base64").toString() : undefined;
  }
  const name = header(":exception-type") ?? header(":error-code") ?? "exception";
  const message = `${name}: ${payload.message ?? header(":error-message") ?? "no reason given"}`;
  return JSON.stringify({ type: "error", error: { type: ERROR_TYPES.get(name) ?? "api_error", message } });
}
