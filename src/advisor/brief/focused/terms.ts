// The terms that the executor works under: its instructions, and all that the user said. They never go stale.
import { holdsPersonsAnswer } from "../../../clients/transcript/calls.ts";
import {
  comesBeforePrompt,
  isApplicationOnAgent,
  isBoilerplate,
  isCompactionNote,
  projectInstructionsIn,
  relayedWords,
  withoutNotes,
} from "../../../clients/transcript/notes.ts";
import { type BriefBlock, blockOf } from "../blocks.ts";
import type { RecordItem } from "../record.ts";
import { type Excerpt, leftOut } from "./outline.ts";

/** No one text takes more tokens than this, so that a pasted log can't cost more than the work. */
const LONGEST_TERM = 50_000;
const LONGEST_ANSWER = 3000;
/** A coding agent's prompt changes with each version, so a long one that we don't recognise is still taken as its own. */
const SHORTEST_BOILERPLATE = 1500;

export const isPersonsAnswer = ({ call, result }: RecordItem): boolean =>
  result !== undefined && holdsPersonsAnswer(call, result);

/** Returns a function that gives the terms in an item, if it has any. It is to be called in the record's order. */
export function termsReader(record: readonly RecordItem[]): (item: RecordItem) => Excerpt[] {
  const prompts = record.filter(({ kind }) => kind === "instructions").map(({ text }) => text);
  const isAgent = prompts.some(isBoilerplate) && !prompts.some(isApplicationOnAgent);
  const mainPrompt = prompts.find((_, index) => comesBeforePrompt(prompts[index - 1] ?? ""));
  const isAgentsOwn = (text: string) =>
    isBoilerplate(text) || (isAgent && text !== mainPrompt && text.length > SHORTEST_BOILERPLATE);
  const seen = new Set<string>();
  const isNew = (text: string) => seen.size < seen.add(text).size;
  const term = (item: RecordItem, text: string, as?: string, kind?: BriefBlock["kind"]) =>
    blockOf(item, { text, as, kind, limit: LONGEST_TERM });

  function projectInstructions(item: RecordItem): BriefBlock[] {
    const text = projectInstructionsIn(item.text);
    return text && isNew(text) ? [term(item, text, "the project's instructions")] : [];
  }

  function relayed(item: RecordItem): BriefBlock[] {
    const text = relayedWords(item.text);
    const as = "user, as relayed by the executor's harness";
    return text ? [blockOf(item, { text, as, kind: "task", media: [], limit: LONGEST_ANSWER })] : [];
  }

  function instructions(item: RecordItem): Excerpt[] {
    const { text, number, message } = item;
    if (!isNew(text)) return [];
    if (!isAgentsOwn(text)) return [term(item, text)];
    return [
      { line: `#${number} the coding agent's own prompt: ${leftOut(text)}`, message, kind: "context" },
      ...projectInstructions(item),
    ];
  }

  return (item) => {
    switch (item.kind) {
      case "instructions":
        return instructions(item);
      case "person":
        return [...projectInstructions(item), term(item, withoutNotes(item.text))];
      case "note":
        if (isCompactionNote(item.text)) return [term(item, item.text, "summary of the conversation before this")];
        return [...projectInstructions(item), ...relayed(item)];
      case "result":
        return isPersonsAnswer(item) ? [blockOf(item, { kind: "context", limit: LONGEST_ANSWER })] : relayed(item);
      case "tools":
      case "reply":
      case "call":
      case "hosted":
      case "advice":
        return [];
    }
  };
}
