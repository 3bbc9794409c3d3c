// What the cells of any kind of table say: whether one names a secret, and whether one holds it.
import type { Span } from "./matches.ts";
import { anyOf } from "./rules.ts";
import { suspicionOf } from "./secret-names.ts";
import { isSecret, type Suspicion } from "./secret-values.ts";

const { raw } = String;

/** A line or a cell, and where it lies in the whole text. */
export type Piece = Span & { readonly text: string };

const LINE_BREAK = /(\r?\n|(?:\\r)?\\n)/;
/** What a line's first cell may open with: a line number, a diff's mark, a file's name, or the start of a JSON string. */
const LEAD = /^(?:.*(?:[→\t]|\\t|:"|\d:)|[+-](?=[ A-Za-z])|\ufeff| +(?=\d+$))\s*/;
/** One word, or a few that open with a capital. `grep password` is part of a pipeline. */
const NAME = /^(?:[\w.-]{1,96}|[A-Z]\w{0,24}(?: \w{1,24}){1,3})$/;
/** Several words, a type, a field, a call, a link, a constant or an outcome, as tables in documentation hold beside a setting's name. */
const DESCRIPTION = new RegExp(
  anyOf(raw`
    \s ^[A-Z][A-Za-z]*(?:Provider|Options|Config|Type|Like|Str|String|Credentials?)$ ^[A-Za-z]+[?\\.]{1,2}$
    ^[a-z]+(?:\.[A-Za-z_]+)+$ ^[\w.]*[([<].*[)\]>]$ ^[A-Z]+(?:_[A-Z\d]+)+$ ^[A-Z]?[a-z]{3,10}ed$`),
);

export function linesOf(whole: string): Piece[] {
  const lines: Piece[] = [];
  let end = 0;
  // Lines are at the even places, with their breaks between them.
  whole.split(LINE_BREAK).forEach((text, index) => {
    end += text.length;
    if (index % 2 === 0) lines.push({ text, start: end - text.length, end });
  });
  return lines;
}

export const withoutLead = ({ text }: Piece): string => text.replace(LEAD, "");

/** Nothing in a table says "is", so a short word beside `password` is more likely a remark than a value. */
export function suspicionOfCell(cell: Piece): Suspicion | undefined {
  const name = withoutLead(cell);
  const suspicion = NAME.test(name) ? suspicionOf(name) : undefined;
  return suspicion === "password" ? "word" : suspicion;
}

export const holdsSecret = ({ text }: Piece, suspicion: Suspicion | undefined): boolean =>
  suspicion !== undefined && isSecret(text, suspicion) && !DESCRIPTION.test(text);
