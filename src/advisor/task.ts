import type { Message, Part } from "../core/transcript.ts";

/** Agents add notes of their own to the user's side of the conversation. */
const CLIENT_NOTE = /^\s*<(system-reminder|environment_context|turn_aborted|advice)>/;

const isUsers = (part: Part): boolean => part.kind === "text" && !CLIENT_NOTE.test(part.text);

/** Whether the user says something here, which starts a task. Tool results and notes don't. */
export const startsTask = ({ role, parts, trigger }: Message): boolean =>
  role === "user" && !trigger && parts.some(isUsers);

/** The messages since the user last spoke. */
export const currentTask = (transcript: readonly Message[]): readonly Message[] =>
  transcript.slice(transcript.findLastIndex(startsTask) + 1);

export const latestRequest = (transcript: readonly Message[]): Part[] =>
  transcript.findLast(startsTask)?.parts.filter(isUsers) ?? [];
