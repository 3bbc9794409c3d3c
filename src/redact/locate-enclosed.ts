// Finds a secret between marks that may be lines apart: triple quotes, CDATA, or an element's tags.
import { readAt, type Span } from "./matches.ts";
import { NEXT_LINE } from "./rules.ts";
import { isSecret, type Suspicion } from "./secret-values.ts";

const LONGEST = 2048;
const FIRST_WORD = /(?:\s|\\[nr]){0,80}[^\s\\<"']{0,2048}/y;
/** V8 splits far more slowly at a sticky pattern. */
const LINE_BREAK = new RegExp(NEXT_LINE.source);

/** The secret between `index` and `closing`, without the blanks around it. */
export function enclosedSecret(text: string, index: number, closing: string, named: Suspicion): Span | undefined {
  const length = text.slice(index, index + LONGEST).indexOf(closing);
  // With no closing mark in reach, as in a text that was cut off, the first word is taken for the value.
  const inner = length < 0 ? readAt(FIRST_WORD, text, index) : text.slice(index, index + length);
  const lines = inner
    .split(LINE_BREAK)
    .map((line) => line.trim())
    .filter(Boolean);
  const [first = "", last = ""] = [lines[0], lines.at(-1)];
  // Lines with several words are prose, or the code that follows a docstring.
  if ((lines.length > 1 && lines.some((line) => line.includes(" "))) || !isSecret(first, named)) return undefined;
  return { start: index + inner.indexOf(first), end: index + inner.lastIndexOf(last) + last.length };
}
