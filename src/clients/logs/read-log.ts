import { objectOf } from "../../core/json.ts";
import { CODING_AGENTS } from "../index.ts";
import { type LinesOptions, linesOf } from "./lines.ts";
import type { LineReader, LogLine } from "./session-log.ts";

/** `at` is the line's time, if it has one, and `start` and `length` its place in the file. */
export type PlacedLine = LogLine & { readonly at?: number; readonly start: number; readonly length: number };

export type ReadLogOptions = LinesOptions & {
  /** Called for each line that is cut, too long, or no known agent's. */
  onSkipped?(): void;
};

/** The lines of any known agent's log that say something, some at a time. Throws if the file can't be read. */
export async function* readLog(file: string, options: ReadLogOptions = {}): AsyncGenerator<PlacedLine[]> {
  const readers = CODING_AGENTS.flatMap(({ log }) => log?.reader() ?? []);
  for await (const lines of linesOf(file, options)) {
    const read: PlacedLine[] = [];
    for (const { text, start } of lines) {
      if (text === "") continue;
      const line = text === undefined ? undefined : readLine(text, start, readers);
      if (!line) options.onSkipped?.();
      else if (line.entries.length) read.push(line);
    }
    yield read;
  }
}

function readLine(text: string, start: number, readers: readonly LineReader[]): PlacedLine | undefined {
  try {
    const json = objectOf(JSON.parse(text));
    for (const read of readers) {
      const line = read(json);
      if (!line) continue;
      const { entries, session, isSubagent } = line;
      return {
        entries,
        session,
        isSubagent,
        at: Date.parse(`${json.timestamp}`) || undefined,
        start,
        length: text.length,
      };
    }
  } catch {
    // It is not JSON, or it nests too deep to be written again.
  }
  return undefined;
}
