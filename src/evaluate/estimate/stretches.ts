// A log, read as the conversations that the agent sent its model: one from each compaction to the next.
import { LoggedTranscript } from "../../clients/logs/logged-transcript.ts";
import { type PlacedLine, type ReadLogOptions, readLog } from "../../clients/logs/read-log.ts";
import type { LogEntry, LoggedCall } from "../../clients/logs/session-log.ts";
import { startsTask } from "../../clients/transcript/task.ts";
import { isCall, type Message } from "../../core/transcript.ts";
import { promptTokens } from "../../core/usage.ts";

export type TimedCall = LoggedCall & { readonly at?: number };

/**
 * A log that goes on this long without a compaction is cut, which bounds time and memory. Well before that, it is cut
 * between two tasks, which changes no checkpoint and only shortens a brief's outline of earlier work.
 */
const MOST = { messages: 1600, characters: 16_000_000 };
const BETWEEN_TASKS = 1 / 4;

const sizeOf = ({ usage }: LoggedCall) => promptTokens(usage) + usage.output;

export class Stretch {
  readonly session: string;
  readonly isSubagent: boolean;
  readonly transcript = new LoggedTranscript();
  /** When each reply was written. */
  readonly times = new Map<Message, number | undefined>();
  /** The calls that each reply was billed for, by id. Those before any reply are under `undefined`. */
  readonly calls = new Map<Message | undefined, Map<string, TimedCall>>();
  #characters = 0;

  constructor(session: string, isSubagent: boolean) {
    this.session = session;
    this.isSubagent = isSubagent;
  }

  add(entry: LogEntry, { at, length }: PlacedLine): void {
    const { transcript } = this;
    if (entry.kind === "compaction") for (const message of entry.history) transcript.add(message);
    if (entry.kind === "message") {
      this.times.set(transcript.add(entry.message, entry.reply), at);
      this.#characters += length;
    }
    if (entry.kind !== "usage") return;
    // Of a call's reports, the largest is the final one.
    const calls = this.calls.get(transcript.reply) ?? new Map<string, TimedCall>();
    const earlier = calls.get(entry.call.id);
    if (earlier && sizeOf(earlier) > sizeOf(entry.call)) return;
    this.calls.set(transcript.reply, calls.set(entry.call.id, { ...entry.call, at }));
  }

  endsBefore(entry: LogEntry): boolean {
    if (entry.kind !== "message") return entry.kind === "compaction";
    const fullness = Math.max(this.transcript.messages.length / MOST.messages, this.#characters / MOST.characters);
    if (fullness < BETWEEN_TASKS) return false;
    if (entry.message.role !== "assistant")
      return startsTask(entry.message) && !this.transcript.reply?.parts.some(isCall);
    return fullness >= 1 && this.transcript.beginsReply(entry.reply);
  }
}

/** If the file can't be read to its end, this gives what it has read, and then throws. */
export async function* stretchesOf(file: string, options: ReadLogOptions): AsyncGenerator<Stretch> {
  // Older versions of Claude Code write a subagent's lines among its parent's.
  const open = new Map<boolean, Stretch>();
  try {
    for await (const lines of readLog(file, options)) {
      for (const line of lines) {
        for (const entry of line.entries) {
          let stretch = open.get(line.isSubagent);
          if (!stretch || stretch.endsBefore(entry)) {
            if (stretch) yield stretch;
            stretch = new Stretch(line.session ?? file, line.isSubagent);
            open.set(line.isSubagent, stretch);
          }
          stretch.add(entry, line);
        }
      }
    }
  } finally {
    yield* open.values();
  }
}
