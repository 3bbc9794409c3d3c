// A log's entries, and which of them are the history that the agent's model sees.
import { findLogs, type LogFile, usualLogFolders } from "../clients/logs/find-logs.ts";
import { readLog } from "../clients/logs/read-log.ts";
import type { LogEntry } from "../clients/logs/session-log.ts";
import { Fault } from "../core/fault.ts";
import { reasonOf } from "../core/system-error.ts";

/** `start` is the offset of the entry's line in the session's log, and -1 for what comes before that log. */
export type PlacedEntry = { readonly entry: LogEntry; readonly start: number };

export async function entriesFrom(from: number, log: string): Promise<PlacedEntry[]> {
  const placed: PlacedEntry[] = [];
  try {
    for await (const lines of readLog(log, { from }))
      for (const { entries, start, isSubagent } of lines)
        for (const entry of entries) if (!isSubagent && entry.kind !== "usage") placed.push({ entry, start });
  } catch (error) {
    throw new Fault("invalid_request", `Can't read ${log}: ${reasonOf(error)}`);
  }
  return placed;
}

/** Puts in front what a log takes over from earlier ones, as far as those are still there. */
export async function withEarlierLogs(placed: PlacedEntry[], logs?: readonly LogFile[]): Promise<PlacedEntry[]> {
  const base = placed[0]?.entry;
  if (base?.kind !== "base") return placed;
  const unread = logs ?? findLogs(usualLogFolders(process.env)).files;
  const log = unread.find(({ path }) => path.endsWith(base.nameEnd));
  if (!log) return placed;
  const kept = (await entriesFrom(0, log.path)).filter(({ start }) => start < base.bytes);
  const earlier = await withEarlierLogs(kept, unread.toSpliced(unread.indexOf(log), 1));
  return earlier.map(({ entry }) => ({ entry, start: -1 })).concat(placed);
}

export function withoutRewound(placed: readonly PlacedEntry[]): PlacedEntry[] {
  const kept: PlacedEntry[] = [];
  const branches = new Map<string | null, PlacedEntry>();
  for (const each of placed) {
    if (each.entry.kind === "branch") {
      const earlier = branches.get(each.entry.from);
      const at = earlier ? kept.lastIndexOf(earlier) : -1;
      if (at >= 0) kept.splice(at);
      branches.set(each.entry.from, each);
    }
    kept.push(each);
  }
  return kept;
}
