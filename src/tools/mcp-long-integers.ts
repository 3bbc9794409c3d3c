// The MCP SDK reads and writes messages with plain JSON, which rounds long integers. So they pass through it as marked
// strings, and are numbers again on the wire and in our own values.
import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { randomUUID } from "node:crypto";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { losesDigits, mapLongIntegers, parseExact, splitAtStrings } from "../core/exact-json.ts";

const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");
const NUMBER = /-?\d[\d.eE+-]*/g;
/** A longer line goes on as it is, to the SDK's own limit. */
const MAX_LINE = 16 * 2 ** 20;

/** A value of ours, for the SDK. */
export const marked = <T>(value: T): T => mapLongIntegers(value, (digits) => MARK + digits) as T;

/** A value of the SDK's, for us. */
export const unmarked = <T>(value: T): T => parseExact(unmarkedText(JSON.stringify(value))) as T;

const unmarkedText = (json: string) => json.replace(MARKED, "$1");

/** No JSON string spans lines, so each line can be marked alone. An event's `id:` line is not JSON. */
function markedLine(line: string): string {
  if (!/\d{16}/.test(line) || line.startsWith("id:")) return line;
  const mark = (number: string) => (losesDigits(number) ? `"${MARK}${number}"` : number);
  return splitAtStrings(line)
    .map((piece, at) => (at % 2 ? piece : piece.replace(NUMBER, mark)))
    .join("");
}

/** Gives a function that takes a server's bytes, or nothing at their end, and returns the lines that are complete. */
function lineMarker(): (chunk?: Uint8Array) => Buffer {
  const decoder = new TextDecoder();
  let held = "";
  return (chunk) => {
    const text = decoder.decode(chunk, { stream: chunk !== undefined });
    if (chunk && !text.includes("\n") && held.length < MAX_LINE) {
      held += text;
      return Buffer.alloc(0);
    }
    const lines = (held + text).split("\n");
    held = lines.length > 1 ? lines.splice(-1, 1, "").join("") : "";
    return Buffer.from(lines.map(markedLine).join("\n"));
  };
}

function markingStream(): TransformStream<Uint8Array, Uint8Array> {
  const mark = lineMarker();
  return new TransformStream({
    transform: (chunk, output) => output.enqueue(mark(chunk)),
    flush: (output) => output.enqueue(mark()),
  });
}

export async function exactFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  const body = typeof init?.body === "string" ? unmarkedText(init.body) : init?.body;
  const response = await fetch(url, { ...init, body });
  return response.ok && response.body ? new Response(response.body.pipeThrough(markingStream()), response) : response;
}

/** The SDK has no hook for the text of a message, so this one stands between it and its child process. */
export class ExactStdioTransport extends StdioClientTransport {
  override async start(): Promise<void> {
    await super.start();
    const { stdin, stdout } = Reflect.get(this, "_process") as ChildProcessWithoutNullStreams;
    const write = stdin.write.bind(stdin);
    stdin.write = (json: string) => write(unmarkedText(json));
    const mark = lineMarker();
    const [read] = stdout.listeners("data");
    stdout.removeAllListeners("data").on("data", (chunk) => read?.(mark(chunk)));
  }
}
