// The transcript that a gateway would have had at this event: the agent's log, the event itself, and our marks.
import { statSync } from "node:fs";
import { sinceLastHandBack } from "../advisor/checkpoints/done.ts";
import type { Happening } from "../clients/hooks.ts";
import { LoggedTranscript } from "../clients/logs/logged-transcript.ts";
import { startsTask } from "../clients/transcript/task.ts";
import { Fault } from "../core/fault.ts";
import { isResult, type Message } from "../core/transcript.ts";
import { entriesFrom, type PlacedEntry, withEarlierLogs, withoutRewound } from "./logged-history.ts";
import type { PlacedMark } from "./session-notes.ts";
import { unlogged } from "./unlogged.ts";

export type SessionOptions = {
  readonly log: string | undefined;
  readonly happening: Happening;
  readonly marks: readonly PlacedMark[];
};

export type SessionAtEvent = {
  readonly transcript: readonly Message[];
  /** Nobody has been consulted since a person last spoke, not even before a compaction. */
  readonly isFirstInTask: boolean;
  /** Where a mark that is made now belongs. */
  readonly place: Omit<PlacedMark, "trigger">;
};

const TAILS = [0.25, 2, 8, 32, 128].map((megabytes) => megabytes * 1024 * 1024);

/** Where ever longer ends of a log begin, short of the whole. One that is much of the log would save too little. */
export function tailStarts(log: string | undefined): number[] {
  const size = sizeOf(log);
  return TAILS.filter((tail) => tail < size / 3).map((tail) => size - tail);
}

/** Ever longer ends of the transcript, up to one that has all that any checkpoint looks at. */
export async function* recentTranscripts(options: SessionOptions) {
  for (const from of [...tailStarts(options.log), 0]) {
    const { transcript, isCompacted } = await readFrom(from, options);
    yield { transcript, isEnough: !from || isCompacted || sinceLastHandBack(transcript).length < transcript.length };
  }
}

/** A day's log is many times what its last compaction left, so this reads back only as far as it must. */
export async function wholeSession(options: SessionOptions): Promise<SessionAtEvent> {
  for (const from of tailStarts(options.log)) {
    const session = await readFrom(from, options);
    if (session.isCompacted && session.hasPromptOrMark) return session;
  }
  return readFrom(0, options, { followsBase: true });
}

/** There is no log at a session's first prompt. */
export const sizeOf = (log: string | undefined) => (log && statSync(log, { throwIfNoEntry: false })?.size) || 0;

async function readFrom(from: number, { log, happening, marks }: SessionOptions, { followsBase = false } = {}) {
  const size = sizeOf(log);
  // A session that has got this far has a log, unless the agent was told to keep none.
  if (!size && happening.type === "answer")
    throw new Fault("not_found", `The agent's log${log ? `, ${log},` : ""} is missing.`);
  const own = log && size ? await entriesFrom(from, log) : [];
  const placed = followsBase ? await withEarlierLogs(own) : own;
  const offset = Math.max(size, (placed.at(-1)?.start ?? 0) + 1);
  const newest = unlogged(
    happening,
    placed.map(({ entry }) => entry),
  );
  for (const message of newest) placed.push({ entry: { kind: "message", message }, start: offset });
  for (const { offset, afterCall, afterPrompt, ...mark } of marks.filter((mark) => mark.offset >= from)) {
    const entry = { kind: "message", message: { role: "user", parts: [], ...mark } } as const;
    const index = indexFor({ offset, afterCall, afterPrompt }, placed);
    placed.splice(index, 0, { entry, start: placed[index - 1]?.start ?? -1 });
  }

  const history = withoutRewound(placed);
  const compaction = history.findLastIndex(({ entry }) => entry.kind === "compaction");
  const transcript = new LoggedTranscript();
  for (const { entry } of history.slice(Math.max(0, compaction))) {
    if (entry.kind === "compaction") for (const message of entry.history) transcript.add(message);
    if (entry.kind === "message") transcript.add(entry.message, entry.reply);
  }
  const latest = history.findLast(holds((message) => Boolean(message.trigger) || startsTask(message)));
  const call =
    happening.type === "results"
      ? happening.steps.at(-1)?.call
      : happening.type === "call"
        ? happening.call
        : undefined;
  return {
    transcript: transcript.messages,
    isCompacted: compaction >= 0,
    hasPromptOrMark: latest !== undefined,
    isFirstInTask: !latest || holds(startsTask)(latest),
    place: {
      offset,
      afterCall: call?.id,
      afterPrompt: (happening.type === "prompt" && newest.length > 0) || undefined,
    },
  };
}

const holds =
  (test: (message: Message) => boolean) =>
  ({ entry }: PlacedEntry) =>
    entry.kind === "message" && test(entry.message);

function indexFor({ offset, afterCall, afterPrompt }: PlacedMark, placed: readonly PlacedEntry[]): number {
  const end = placed.findLastIndex(({ start }) => start < offset) + 1;
  if (!afterCall && !afterPrompt) return end;
  const isAwaited = holds((message) =>
    afterPrompt ? startsTask(message) : message.parts.some((part) => isResult(part) && part.callId === afterCall),
  );
  return end + placed.slice(end).findIndex(isAwaited) + 1;
}
