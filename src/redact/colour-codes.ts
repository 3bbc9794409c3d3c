// A terminal's colour codes can lie anywhere: between a name and its value, or inside either, as `grep --color` puts them.
import type { Span } from "./matches.ts";

const ESCAPE = "\u001b";
const ESCAPE_IN_JSON = String.raw`\u001b`;
/** Sets a style, clears the rest of the line, or resets the character set as `tput sgr0` does. */
const CODE = new RegExp(String.raw`(?:${ESCAPE}|\\{1,4}u001b)(?:\[[\d;:]{0,64}[mK]|\(B)`, "g");

export const mayHoldColourCodes = (text: string): boolean => text.includes(ESCAPE) || text.includes(ESCAPE_IN_JSON);

export const withoutColourCodes = (text: string): string => text.replace(CODE, "");

/** Takes spans of the text without its codes, in order, and gives where each lies in the text itself. */
export function amongColourCodes<T extends Span>(text: string, spans: readonly T[]): T[] {
  const codes = text.matchAll(CODE);
  let code = codes.next().value;
  let skipped = 0;
  function placeOf(index: number): number {
    for (; code && code.index <= index + skipped; code = codes.next().value) skipped += code[0].length;
    return index + skipped;
  }
  return spans.map((span) => ({ ...span, start: placeOf(span.start), end: placeOf(span.end - 1) + 1 }));
}
