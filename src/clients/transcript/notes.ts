// Tells a person's words from what an agent adds to the user's side of a conversation.
import { isResult, isText, type Message, type Part, type Text } from "../../core/transcript.ts";
import { CODING_AGENTS } from "../index.ts";

const WORDINGS = CODING_AGENTS.map(({ wording }) => wording);

/** `advice` is our own. */
const TAG = `(${["advice", ...WORDINGS.flatMap(({ noteTags }) => noteTags)].join("|")})`;
/** Claude Code repeats a note's id in its closing tag. */
const ATTRIBUTES = "(?: [^<>]*)?";
const OPENS_NOTE = new RegExp(`^<${TAG}${ATTRIBUTES}>`);
const CLOSES_NOTE = new RegExp(`</(${TAG}${ATTRIBUTES})>$`);

/** The tag of the note that a trimmed text ends with, and any attributes. */
const closingTag = (text: string) => CLOSES_NOTE.exec(text.slice(-48))?.[1];

/** Whether an agent wrote this to hand a task back, after it replaced the history with a summary. */
export const isCompactionNote = (text: string): boolean => WORDINGS.some(({ compacted }) => compacted.test(text));

/** Whether all of a text on the user's side is the agent's: a reminder, a skill, a hook's feedback and the like. */
function isNote(text: string): boolean {
  const trimmed = text.trim();
  if (OPENS_NOTE.test(trimmed) && closingTag(trimmed)) return true;
  return isCompactionNote(trimmed) || WORDINGS.some(({ notes }) => notes.test(trimmed));
}

/** Some agents put notes before or after the person's words, in the same text. */
export function withoutNotes(text: string): string {
  let rest = text.trim();
  for (let tag = OPENS_NOTE.exec(rest)?.[1]; tag; tag = OPENS_NOTE.exec(rest)?.[1]) {
    const end = new RegExp(`</${tag}${ATTRIBUTES}>`).exec(rest);
    if (!end) break;
    rest = rest.slice(end.index + end[0].length).trimStart();
  }
  for (let tag = closingTag(rest); tag; tag = closingTag(rest)) {
    const start = rest.lastIndexOf(`<${tag}>`);
    if (start < 0) break;
    rest = rest.slice(0, start).trimEnd();
  }
  return rest === text.trim() ? text : rest;
}

function leadsNotes(part: Part): boolean {
  const opening = isResult(part) && part.content.find(isText)?.text;
  return Boolean(opening && WORDINGS.some(({ resultBeforeNotes }) => resultBeforeNotes?.test(opening)));
}

/** The texts of a message in which a person says something. They are the message's own parts. */
export function personsParts({ role, parts, trigger }: Message): Text[] {
  if (role !== "user" || trigger || !parts.some(isText)) return [];
  const spoken = parts.filter(isText).filter(({ text }) => !isNote(text));
  return spoken.length && parts.some(leadsNotes) ? [] : spoken;
}

/** What a person says in a message, without any note of the agent's. */
export const personsWords = (message: Message): string =>
  personsParts(message)
    .map(({ text }) => withoutNotes(text))
    .join("\n\n");

/** Whether a system text is an agent's own prompt. An application's system prompt is not. */
export const isBoilerplate = (text: string): boolean =>
  WORDINGS.some(({ boilerplate }) => boilerplate.test(text.trimStart()));

export const withoutVolatileLine = (text: string): string =>
  WORDINGS.reduce((rest, { volatileLine }) => (volatileLine ? rest.replace(volatileLine, "") : rest), text);

/** Whether a system text shows that an application with a prompt of its own is built on an agent. */
export const isApplicationOnAgent = (text: string): boolean =>
  WORDINGS.some(({ inApplication }) => inApplication?.test(text));

/** Whether the next system text is a main prompt: an agent's own, or one that a person has put in its place. */
export const comesBeforePrompt = (text: string): boolean =>
  WORDINGS.some(({ beforePrompt }) => beforePrompt?.test(text));

/** Whether a note says nothing about the work itself. */
export const isReminder = (note: string): boolean => WORDINGS.some(({ reminders }) => reminders.test(note.trimStart()));

const LONGEST_RELAYED = 20_000;

/** What a person typed while the agent worked, where it passes that on in a note, or in one that ends a result. */
export function relayedWords(text: string): string | undefined {
  if (!closingTag(text.slice(-100).trimEnd())) return undefined;
  const end = text.slice(-LONGEST_RELAYED);
  return WORDINGS.map(({ relayed }) => relayed?.exec(end)?.[1]).find(Boolean);
}

/** The project's own instructions, such as CLAUDE.md or AGENTS.md, where a note or an agent's prompt holds them. */
export function projectInstructionsIn(text: string): string | undefined {
  for (const wording of WORDINGS) {
    const found = wording.instructionsIn(text);
    if (found) return found.trim();
  }
  return undefined;
}
