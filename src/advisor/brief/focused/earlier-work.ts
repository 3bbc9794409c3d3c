import { blockOf, calledName } from "../blocks.ts";
import type { RecordItem } from "../record.ts";
import { type Excerpt, isLine } from "./outline.ts";

/** Tokens of the reply that ended an earlier task. The user may be answering the last one, so it gets more. */
const [OLD_REPLY, LAST_REPLY] = [100, 1000];
const MOST_TOOLS_NAMED = 8;

export type EarlierWorkOptions = {
  termsIn(item: RecordItem): Excerpt[];
  /** In a conversation without calls, the replies are the work. */
  readonly keepsReplies: boolean;
};

/** Work that was handed back before: its terms, the reply that ended each task, and a line for all between them. */
export function earlierWork(items: readonly RecordItem[], { termsIn, keepsReplies }: EarlierWorkOptions): Excerpt[] {
  const excerpts: Excerpt[] = [];
  const skipped: RecordItem[] = [];
  for (const [index, item] of items.entries()) {
    const next = items[index + 1];
    const endsTask = item.kind === "reply" && next?.kind !== "call" && next?.kind !== "reply";
    const limit = keepsReplies ? undefined : next ? OLD_REPLY : LAST_REPLY;
    const isShown = endsTask || (item.kind === "reply" && keepsReplies);
    const shown = isShown ? [blockOf(item, { limit })] : termsIn(item).map(withoutMedia);
    if (shown.length) excerpts.push(...gapLine(skipped.splice(0)), ...shown);
    else skipped.push(item);
  }
  return [...excerpts, ...gapLine(skipped)];
}

const withoutMedia = (excerpt: Excerpt): Excerpt =>
  isLine(excerpt) || !excerpt.media?.length
    ? excerpt
    : { ...excerpt, media: [], text: `${excerpt.text}\n[images and files left out]`.trimStart() };

function gapLine(items: readonly RecordItem[]): Excerpt[] {
  const [first, last] = [items[0], items.at(-1)];
  if (!first || !last) return [];
  const counts = new Map<string, number>();
  for (const item of items) {
    const name = item.kind === "call" ? calledName(item) : item.kind;
    if (name !== "result" && name !== "reply") counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  const named = [...counts].slice(0, MOST_TOOLS_NAMED).map(([name, count]) => `${name} ×${count}`);
  const numbers = last.number > first.number ? `#${first.number}-${last.number}` : `#${first.number}`;
  return [{ line: `${numbers} left out${named.length ? `: ${named.join(", ")}` : ""}`, message: last.message }];
}
