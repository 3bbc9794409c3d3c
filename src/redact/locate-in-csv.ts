// Finds secrets in CSV, as password managers, cloud consoles and databases export it. A line of names heads the columns.
import type { Span } from "./matches.ts";
import { SECRET_WORD } from "./rules.ts";
import type { Suspicion } from "./secret-values.ts";
import { holdsSecret, linesOf, type Piece, suspicionOfCell, withoutLead } from "./table-cells.ts";

const { raw } = String;

const SEPARATORS = [",", ";", "\t", raw`\\t`];
const SEPARATOR = `(?:${SEPARATORS.join("|")})`;
const QUOTE = raw`\\{0,3}"`;

/** A cell that ends in a secret word, with no blank between it and its neighbour. Code and prose would have one. */
const BESIDE_NAME = new RegExp(
  raw`${SEPARATOR}(?=\w|${QUOTE}\w[\w ]{0,64}${QUOTE}(?!:))` +
    raw`(?:(?<=${SECRET_WORD}(?:${QUOTE})?${SEPARATOR})|(?:${QUOTE})?[\w ]{2,64}(?:${QUOTE})?(?=[\r\n]|\\[rn])(?<=${SECRET_WORD}(?:${QUOTE})?))`,
  "i",
);

/** For each separator, one cell. Its text is group 1 if it is quoted, perhaps after a line number, and otherwise group 2. */
const CELLS = SEPARATORS.map(
  (separator) =>
    new RegExp(
      raw`(?!$)(?:(?:^[ \t\d→+\ufeff]{0,16})?${QUOTE}((?:[^"]|"${QUOTE}){0,4096}?)${QUOTE}|(.*?))` +
        raw`(?:${separator}|(?:"[}\]]+)?$)`,
      "dgsy",
    ),
);
const COLUMN_NAME = /^[A-Za-z_][\w ./-]{0,64}$/;

type Head = { readonly cell: RegExp; readonly suspicions: readonly (Suspicion | undefined)[] };

export function secretsInCsv(text: string): Span[] {
  if (!BESIDE_NAME.test(text)) return [];
  const secrets: Span[] = [];
  let head: Head | undefined;
  for (const line of linesOf(text)) {
    if (!line.text.trim()) continue;
    const cells = head ? cellsOf(line, head.cell) : [];
    // A row may end in an empty cell, and a last row may run on into the JSON around it.
    if (!head || cells.length < Math.max(2, head.suspicions.length - 1)) head = headIn(line);
    else {
      for (const [column, cell] of cells.entries()) if (holdsSecret(cell, head.suspicions[column])) secrets.push(cell);
      if (cells.length !== head.suspicions.length) head = headIn(line) ?? head;
    }
  }
  return secrets;
}

function headIn(line: Piece): Head | undefined {
  if (!BESIDE_NAME.test(`${line.text}\n`)) return undefined;
  for (const cell of CELLS) {
    const cells = cellsOf(line, cell);
    // The first may be a line number.
    const names = cells.map(withoutLead).filter((name, column) => column > 0 || !/^\d+$/.test(name));
    if (names.length < 2 || !names.every((name) => COLUMN_NAME.test(name))) continue;
    const suspicions = cells.map(suspicionOfCell);
    if (suspicions.some(Boolean)) return { cell, suspicions };
  }
  return undefined;
}

const cellsOf = (line: Piece, cell: RegExp): Piece[] =>
  Array.from(line.text.matchAll(cell), ({ indices }) => {
    const [start, end] = indices?.[1] ?? indices?.[2] ?? [0, 0];
    return { text: line.text.slice(start, end), start: line.start + start, end: line.start + end };
  });
