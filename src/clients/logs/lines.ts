import { createReadStream } from "node:fs";
import { decompressed } from "./decompress.ts";

/** Longer than any request that a provider takes. */
const LONGEST_LINE = 40 * 1024 * 1024;
const CHUNK = 256 * 1024;
const NEWLINE = 0x0a;

/** `text` is undefined for a line that is too long to read. `start` is its offset in bytes. */
export type Line = { readonly text?: string; readonly start: number };

export type LinesOptions = {
  /** The offset to begin at, in a file that isn't compressed. */
  readonly from?: number;
  onRead?(bytes: number): void;
};

/** A file's lines, some at a time. `readline` has no limit on their length, and doesn't say where they begin. */
export async function* linesOf(file: string, { from = 0, onRead }: LinesOptions = {}): AsyncGenerator<Line[]> {
  const raw = createReadStream(file, { start: from || undefined, highWaterMark: CHUNK });
  let pieces: Buffer[] = [];
  let start = from;
  let length = 0;
  let reported = 0;

  function keep(piece: Buffer): void {
    length += piece.length;
    if (length > LONGEST_LINE) pieces = [];
    else pieces.push(piece);
  }

  function endLine(): Line {
    const bytes = pieces.length > 1 ? Buffer.concat(pieces) : pieces[0];
    // Trimming takes off a carriage return and a byte order mark.
    const line = { text: bytes?.toString().trim(), start };
    start += length + 1;
    length = 0;
    pieces = [];
    return line;
  }

  for await (const chunk of decompressed(file, raw)) {
    const lines: Line[] = [];
    let at = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, at)) {
      keep(chunk.subarray(at, end));
      lines.push(endLine());
      at = end + 1;
    }
    keep(chunk.subarray(at));
    onRead?.(raw.bytesRead - reported);
    reported = raw.bytesRead;
    yield lines;
  }
  if (length) yield [endLine()];
}
