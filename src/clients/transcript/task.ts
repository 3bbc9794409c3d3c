import { isText, type Message, type Part } from "../../core/transcript.ts";
import { isCompactionNote, personsParts } from "./notes.ts";

/** Whether a person says something here, which starts a task. Tool results and an agent's notes don't. */
export const startsTask = (message: Message): boolean => personsParts(message).length > 0;

/** The messages since a person last spoke. */
export const currentTask = (transcript: readonly Message[]): readonly Message[] =>
  transcript.slice(transcript.findLastIndex(startsTask) + 1);

const compactionNotes = ({ role, parts }: Message): Part[] =>
  role === "user" ? parts.filter((part) => isText(part) && isCompactionNote(part.text)) : [];

export const hasCompactionNote = (message: Message): boolean => compactionNotes(message).length > 0;

/** What a person last said or, where a compaction has left none of that, the agent's summary. */
export function latestRequest(transcript: readonly Message[]): Part[] {
  const start = transcript.findLast(startsTask);
  return start ? personsParts(start) : transcript.flatMap(compactionNotes);
}

/** Whether the current task began before a compaction, which has replaced its calls with a summary. */
export function wasCompacted(transcript: readonly Message[]): boolean {
  const start = transcript.findLastIndex(startsTask);
  // The note may share a message with the person's words, and then counts only if it follows them.
  const { parts = [] } = transcript[start] ?? {};
  const last = parts.at(-1);
  if (last && isText(last) && isCompactionNote(last.text)) return true;
  return transcript.slice(start + 1).some(hasCompactionNote);
}

/** Whether a person has just spoken, and no model has replied yet. */
export function taskBegins(transcript: readonly Message[]): boolean {
  const latest = transcript.findLast((message) => message.role === "assistant" || startsTask(message));
  return latest?.role === "user" && !wasCompacted(transcript);
}
