// Finds secrets in tables with bars between their cells, as Markdown, psql, mysql and box-drawing tools print them.
// A secret is named by the cell on its left, or by the head of its column.
import type { Span } from "./matches.ts";
import { SECRET_WORD } from "./rules.ts";
import type { Suspicion } from "./secret-values.ts";
import { holdsSecret, linesOf, type Piece, suspicionOfCell } from "./table-cells.ts";

const { raw } = String;

/** A bar beside a cell that ends in a secret word. Few texts have one. */
const BESIDE_NAME = new RegExp(
  raw`[|│](?:(?<=${SECRET_WORD}[\x60*]* *.)| [\w ]{0,64}${SECRET_WORD} *(?:[\r\n]|\\[rn]))`,
  "i",
);
const BAR = /[|│]/;
/** In a pattern such as `user|password|email`, the bars have no blanks around them and don't close the line. */
const ROW = / \| |│|\|(?:$|"[,}])/;
const RULE = /^[^A-Za-z]{0,16}(?:--|──|══|━━)[^A-Za-z\d]{0,4096}$/;

export function secretsInTables(text: string): Span[] {
  if (!BESIDE_NAME.test(text)) return [];
  const secrets: Span[] = [];
  const lines = linesOf(text);
  let columns: readonly (Suspicion | undefined)[] | undefined;
  lines.forEach((line, index) => {
    if (RULE.test(line.text)) return;
    if (!ROW.test(line.text)) {
      columns = undefined;
      return;
    }
    const cells = cellsOf(line);
    const named = cells.map(suspicionOfCell);
    const isHead = !columns && RULE.test(lines[index + 1]?.text ?? "") && ROW.test(lines[index + 2]?.text ?? "");
    columns ??= isHead ? named : [];
    if (isHead) return;
    for (const [column, cell] of cells.entries())
      if (holdsSecret(cell, named[column - 1] ?? columns[column])) secrets.push(cell);
  });
  return secrets;
}

/** A line's cells, without their padding and Markdown's marks. */
function cellsOf(line: Piece): Piece[] {
  let next = line.start;
  return line.text.split(BAR).map((padded) => {
    const text = padded.trim().replace(/^(`|\*\*`?)(.+?)[`*]{1,3}$/, "$2");
    const start = next + padded.indexOf(text);
    next += padded.length + 1;
    return { text, start, end: start + text.length };
  });
}
