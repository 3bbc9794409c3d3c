import { type Message, type Part, textOf } from "../core/transcript.ts";

/** Agents add notes of their own to the user's side of the conversation, some in the same text as the user's words. */
const NOTE_TAG = "(?:system-reminder|environment_context|turn_aborted|advice)";
const [OPENS_NOTE, CLOSES_NOTE] = [new RegExp(`^\\s*<${NOTE_TAG}>`), new RegExp(`</${NOTE_TAG}>$`)];

const isNote = (text: string): boolean => OPENS_NOTE.test(text) && CLOSES_NOTE.test(text.trimEnd().slice(-32));

const isUsers = (part: Part): boolean => part.kind === "text" && !isNote(part.text);

/** Whether the user says something here, which starts a task. Tool results and notes don't. */
export const startsTask = ({ role, parts, trigger }: Message): boolean =>
  role === "user" && !trigger && parts.some(isUsers);

/** The messages since the user last spoke. */
export const currentTask = (transcript: readonly Message[]): readonly Message[] =>
  transcript.slice(transcript.findLastIndex(startsTask) + 1);

export const latestRequest = (transcript: readonly Message[]): Part[] =>
  transcript.findLast(startsTask)?.parts.filter(isUsers) ?? [];

/** How Claude Code, Codex and opencode hand a task back to the executor after they have compacted its history. */
const HANDOVER =
  /^(?:This session is being continued from a previous conversation|Another language model started to solve this problem|Continue if you have next steps)/;

/** Whether the current task began before a compaction, which has replaced its calls with a summary. */
export const wasCompacted = (transcript: readonly Message[]): boolean =>
  HANDOVER.test(textOf(latestRequest(transcript).slice(-1)));
