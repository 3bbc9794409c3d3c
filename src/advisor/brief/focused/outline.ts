// What a focused brief leaves out, it names in a line, with the number by which the advisor can ask for it.
import { maskedHead } from "../../../redact/mask-ends.ts";
import type { Redactor } from "../../../redact/redactor.ts";
import type { BriefBlock } from "../blocks.ts";

export type OutlineLine = { readonly line: string; readonly message: number; readonly kind?: BriefBlock["kind"] };

/** What stands for an item in a focused brief. */
export type Excerpt = BriefBlock | OutlineLine;

export const isLine = (excerpt: Excerpt): excerpt is OutlineLine => "line" in excerpt;

/** A short call or reply fits in its line whole. Every other line says that there is more, in one of two ways. */
export const leavesOut = (excerpt: Excerpt): boolean => isLine(excerpt) && /…|left out/.test(excerpt.line);

export const collapseSpace = (text: string): string => text.replace(/\s+/g, " ").trim();

/** The start of a text, masked, on one line. */
export function opening(text: string, length: number, redact: Redactor): string {
  const head = collapseSpace(maskedHead(text, length, redact));
  return text.length > length ? `${head}…` : head;
}

export const leftOut = (text: string): string => `${text.length} characters left out`;

/** Joins each run of lines into one block, since a block's label costs as much as a line. */
export function toBlocks(excerpts: readonly Excerpt[]): BriefBlock[] {
  const blocks: BriefBlock[] = [];
  let outline: BriefBlock | undefined;
  for (const excerpt of excerpts) {
    if (!isLine(excerpt)) {
      blocks.push(excerpt);
      outline = undefined;
      continue;
    }
    if (outline) blocks.pop();
    const text = outline ? `${outline.text}\n${excerpt.line}` : excerpt.line;
    outline = { label: "outline", text, kind: excerpt.kind ?? "reply", message: excerpt.message };
    blocks.push(outline);
  }
  return blocks;
}
