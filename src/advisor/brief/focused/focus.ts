// A focused brief holds what the question needs, and a line for each thing that it doesn't.
import { isFunction, type Tool } from "../../../core/request.ts";
import type { Redactor } from "../../../redact/redactor.ts";
import { isGuidance } from "../../prompts.ts";
import { type BriefBlock, blockOf } from "../blocks.ts";
import { type RecordItem, toolName } from "../record.ts";
import { type CurrentWorkOptions, currentWork } from "./current-work.ts";
import { earlierWork } from "./earlier-work.ts";
import { type Excerpt, isLine, leavesOut, opening, toBlocks } from "./outline.ts";
import { termsReader } from "./terms.ts";

export type FocusOptions = Omit<CurrentWorkOptions, "terms"> & { readonly tools: readonly Tool[] };

export type FocusResult = {
  readonly blocks: readonly BriefBlock[];
  /** How many of the first blocks the conversation's later briefs will repeat. */
  readonly lasting: number;
  /** Whether the record has more than the blocks show, apart from what their limits cut. */
  readonly leavesOut: boolean;
};

/** A task of more items than this has its oldest treated as earlier work. */
const MOST_CURRENT_ITEMS = 600;
/** With more tools than this, only their names are given. */
const MOST_TOOLS_DESCRIBED = 10;
const [TOOL_CHARACTERS, TOOLS_TOKENS] = [100, 500];

export function focus(record: readonly RecordItem[], options: FocusOptions): FocusResult {
  const items = record.filter(({ kind, text }) => kind !== "tools" && !(kind === "instructions" && isGuidance(text)));
  const tools = options.tools.filter((tool) => toolName(tool) !== options.advisorTool);
  const said = items.filter(({ kind }) => kind === "person");
  const request = said.at(-1)?.message;
  const words = said.findLast(({ message, text }) => message === request && text) ?? said.at(-1);
  const start = Math.max(startOfWork(items, request), items.length - MOST_CURRENT_ITEMS);

  const termsOf = termsReader(items);
  const termsIn = (item: RecordItem) => termsOf(item).map((term) => (item === words ? asCurrent(term) : term));
  const keepsReplies = !items.some(({ kind, call }) => kind === "call" && call?.name !== options.advisorTool);
  const before = [
    ...toolsBlock(record[0], tools, options.redact),
    ...earlierWork(items.slice(0, start), { termsIn, keepsReplies }),
  ];
  const current = items.slice(start);
  const terms = new Map(current.map((item) => [item, termsIn(item)]));
  const excerpts = [...before, ...currentWork(current, { ...options, terms })];

  const blocks = toBlocks(excerpts);
  // The last reply before the current work is cut shorter once another task follows it.
  const changing = items[start - 1]?.message ?? request ?? 0;
  const lasting = blocks.findLastIndex(({ message, label }) => message < changing && label !== "outline") + 1;
  return { blocks, lasting, leavesOut: tools.length > 0 || excerpts.some(leavesOut) };
}

/**
 * The index just after the executor last handed its work back, before the current request. If the user interrupted
 * an earlier task, nobody has seen the end of that one, so it is current work too.
 */
function startOfWork(items: readonly RecordItem[], request = -1): number {
  const working = new Set(items.filter(({ kind }) => kind === "call").map(({ message }) => message));
  return items.findLastIndex(({ kind, message }) => kind === "reply" && message < request && !working.has(message)) + 1;
}

const asCurrent = (term: Excerpt): Excerpt =>
  isLine(term) || term.kind !== "task" ? term : { ...term, label: `${term.label}: THE CURRENT REQUEST` };

function toolsBlock(item: RecordItem | undefined, tools: readonly Tool[], redact: Redactor): BriefBlock[] {
  if (!item || !tools.length) return [];
  const described = (tool: Tool) =>
    `${toolName(tool)}: ${opening((isFunction(tool) && tool.description) || "", TOOL_CHARACTERS, redact)}`;
  const text = tools.length > MOST_TOOLS_DESCRIBED ? tools.map(toolName).join(", ") : tools.map(described).join("\n");
  return [blockOf(item, { text, limit: TOOLS_TOKENS })];
}
