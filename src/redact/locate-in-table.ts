// Finds secrets in tables with bars between their cells, as Markdown, psql, mysql and box-drawing tools print them.
// A secret is named by the cell on its left, or by the head of its column.
import type { Span } from "./matches.ts";
import { anyOf, SECRET_WORD } from "./rules.ts";
import { suspicionOf } from "./secret-names.ts";
import { isSecret, type Suspicion } from "./secret-values.ts";

const { raw } = String;

/** A bar beside a cell that ends in a secret word. Few texts have one. */
const BESIDE_NAME = new RegExp(
  raw`[|│](?:(?<=${SECRET_WORD}[\x60*]* *.)| [\w ]{0,64}${SECRET_WORD} *(?:[\r\n]|\\[rn]))`,
  "i",
);
const LINE_BREAK = /(\r?\n|(?:\\r)?\\n)/;
const BAR = /[|│]/;
/** In a pattern such as `user|password|email`, the bars have no blanks around them and don't close the line. */
const ROW = / \| |│|\|(?:$|"[,}])/;
const RULE = /^[^A-Za-z]{0,16}(?:--|──|══|━━)[^A-Za-z\d]{0,4096}$/;
/** What a line's first cell may open with: a line number, a diff's mark, a file's name, or the start of a JSON string. */
const LEAD = /^(?:.*(?:[→\t]|:"|\d:)|[+-] )\s*/;
/** One word, or a few that open with a capital. `grep password` is part of a pipeline. */
const NAME = /^(?:[\w.-]{1,96}|[A-Z]\w{0,24}(?: \w{1,24}){1,3})$/;
/** Several words, a type, a field, a call, a link, a constant or an outcome, as tables in documentation hold beside a setting's name. */
const DESCRIPTION = new RegExp(
  anyOf(raw`
    \s ^[A-Z][A-Za-z]*(?:Provider|Options|Config|Type|Like|Str|String|Credentials?)$ ^[A-Za-z]+[?\\.]{1,2}$
    ^[a-z]+(?:\.[A-Za-z_]+)+$ ^[\w.]*[([<].*[)\]>]$ ^[A-Z]+(?:_[A-Z\d]+)+$ ^[A-Z]?[a-z]{3,10}ed$`),
);

type Cell = Span & { readonly text: string };

export function secretsInTables(text: string): Span[] {
  if (!BESIDE_NAME.test(text)) return [];
  const secrets: Span[] = [];
  // Lines are at the even places, with their breaks between them.
  const pieces = text.split(LINE_BREAK);
  let columns: readonly (Suspicion | undefined)[] | undefined;
  let end = 0;
  pieces.forEach((line, index) => {
    end += line.length;
    if (index % 2 || RULE.test(line)) return;
    if (!ROW.test(line)) {
      columns = undefined;
      return;
    }
    const cells = cellsOf(line, end - line.length);
    const named = cells.map(suspicionOfCell);
    const isHead = !columns && RULE.test(pieces[index + 2] ?? "") && ROW.test(pieces[index + 4] ?? "");
    columns ??= isHead ? named : [];
    if (isHead) return;
    for (const [column, cell] of cells.entries()) {
      const suspicion = named[column - 1] ?? columns[column];
      if (suspicion && isSecret(cell.text, suspicion) && !DESCRIPTION.test(cell.text)) secrets.push(cell);
    }
  });
  return secrets;
}

/** The cells of the line that starts at `offset`, without their padding and Markdown's marks. */
function cellsOf(line: string, offset: number): Cell[] {
  let next = offset;
  return line.split(BAR).map((padded) => {
    const text = padded.trim().replace(/^(`|\*\*`?)(.+?)[`*]{1,3}$/, "$2");
    const start = next + padded.indexOf(text);
    next += padded.length + 1;
    return { text, start, end: start + text.length };
  });
}

/** Nothing in a table says "is", so a short word beside `password` is more likely a remark than a value. */
function suspicionOfCell({ text }: Cell): Suspicion | undefined {
  const name = text.replace(LEAD, "");
  const suspicion = NAME.test(name) ? suspicionOf(name) : undefined;
  return suspicion === "password" ? "word" : suspicion;
}
