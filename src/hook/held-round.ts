// An agent asks about each of a reply's calls separately. Advice that holds one back must hold the rest of them too.
import type { Happening } from "../clients/hooks.ts";
import { LoggedTranscript } from "../clients/logs/logged-transcript.ts";
import { isCall } from "../core/transcript.ts";
import { entriesFrom } from "./logged-history.ts";
import { sizeOf, tailStarts } from "./session-at-event.ts";
import type { Hold, SessionNotes } from "./session-notes.ts";

/** Without a log, nothing would show that Codex has gone on to its next reply, so only the one call is held. */
export function holdRound(notes: SessionNotes, call: string, log: string | undefined): void {
  const offset = sizeOf(log);
  if (offset) notes.setHold({ call, offset });
}

/** Claude Code's log may lack its next reply when that reply's first call is made, but an event ends each round. */
export function releaseAt(happening: Happening, notes: SessionNotes): void {
  const { hold } = notes;
  if (!hold || happening.type === "call") return;
  if (happening.type !== "results" || happening.steps.some(({ call }) => call.id === hold.call)) notes.setHold(null);
}

/** Whether another call of this one's round was held back. Codex has no event for a round's end, so the log must say. */
export async function isRoundHeld(notes: SessionNotes, call: string, log: string | undefined): Promise<boolean> {
  const { hold } = notes;
  if (!hold || hold.call === call || !log) return false;
  if (!(await hasLaterReply(log, hold))) return true;
  notes.setHold(null);
  return false;
}

async function hasLaterReply(log: string, { call, offset }: Hold): Promise<boolean> {
  for (const from of [...tailStarts(log), 0]) {
    const transcript = new LoggedTranscript();
    const starts: number[] = [];
    for (const { entry, start } of await entriesFrom(from, log)) {
      if (entry.kind !== "message") continue;
      if (entry.message.role === "assistant" && transcript.beginsReply(entry.reply)) starts.push(start);
      transcript.add(entry.message, entry.reply);
    }
    // The first reply in a log's end may have begun before it.
    if (from && starts.length < 2) continue;
    return (starts.at(-1) ?? 0) >= offset && !transcript.reply?.parts.some((part) => isCall(part) && part.id === call);
  }
  return false;
}
