// Finds secrets in CSV, as password managers, cloud consoles and databases export it. A line of names heads the columns.
import type { Span } from "./matches.ts";
import { SECRET_WORD } from "./rules.ts";
import type { Suspicion } from "./secret-values.ts";
import { holdsSecret, linesOf, type Piece, suspicionOfCell, withoutLead } from "./table-cells.ts";

const { raw } = String;

const SEPARATORS = [",", ";", "\t", raw`\\t`];
const SEPARATOR = `(?:${SEPARATORS.join("|")})`;
const QUOTE = raw`\\{0,3}"`;

const NAME_BEFORE = `(?<=${SECRET_WORD}(?:${QUOTE})?${SEPARATOR})`;
const LAST_NAME = raw`(?:${QUOTE})?[\w ]{2,64}(?:${QUOTE})?(?=[\r\n]|\\[rn])(?<=${SECRET_WORD}(?:${QUOTE})?)`;

/** A separator beside a cell that ends in a secret word. In code and prose a blank would follow it, and in JSON a key. */
const BESIDE_NAME = new RegExp(
  raw`${SEPARATOR}(?=\w|${QUOTE}\w[\w ]{0,64}${QUOTE}(?!:))(?:${NAME_BEFORE}|${LAST_NAME})`,
  "i",
);

/** For each separator, one cell. Its text is group 1 if it is quoted, perhaps after a line number, and otherwise group 2. */
const CELLS = SEPARATORS.map(
  (separator) =>
    new RegExp(
      raw`(?<=^|${separator})(?:(?:^[ \t\d→+\ufeff]{0,16})?${QUOTE}((?:[^"]|"${QUOTE}){0,4096}?)${QUOTE}|(.*?))` +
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
    if (head) for (const secret of secretsInRow(line, head)) secrets.push(secret);
    head = headIn(line, head) ?? head;
  }
  return secrets;
}

function secretsInRow(line: Piece, { cell, suspicions }: Head): Piece[] {
  const cells = cellsOf(line, cell);
  const missing = Math.max(0, suspicions.length - cells.length);
  // A quoted note may break a row into lines. The first has the row's first columns, and the last has its last.
  if (missing && (cells.length < 2 || !line.text.includes('"'))) return [];
  return cells.filter((each, column) => holdsSecret(each, suspicions[column] ?? suspicions[column + missing]));
}

/** A line that fits the `current` head is one of its rows, whatever it says. */
function headIn(line: Piece, current: Head | undefined): Head | undefined {
  if (!BESIDE_NAME.test(`${line.text}\n`)) return undefined;
  if (current && cellsOf(line, current.cell).length === current.suspicions.length) return undefined;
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
