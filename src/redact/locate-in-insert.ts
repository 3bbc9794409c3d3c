// Finds secrets among the values of SQL's INSERT, by the list of columns before them.
import { endOf, readAt, type Span } from "./matches.ts";
import { LINE_GAP } from "./rules.ts";
import { suspicionOf } from "./secret-names.ts";
import { isSecret } from "./secret-values.ts";

const { raw } = String;

/** Ends where the first row opens. Group 1 is the list of columns. */
const COLUMNS = new RegExp(raw`(?:VALUES|values)(?<=\(([^()]{1,2048})\)${LINE_GAP}.{6})${LINE_GAP}(?=\()`, "g");
/** A column's name, without its quotes or the line break before it. */
const NAME = /(?<!\\)[A-Za-z_]\w*/;
/** A string, a bracket, a comma, or a run of anything else within the statement. */
const TOKEN = /'(?:[^'\\]|''|\\.){0,4096}'|[(),]|[^'(),;]+/sy;
const NEXT_ROW = new RegExp(`,${LINE_GAP}(?=\\()`, "y");

/** A string in a row, even one inside a call such as `crypt('…')`. */
type Literal = Span & { readonly column: number };

export function secretsInInserts(text: string): Span[] {
  const secrets: Span[] = [];
  COLUMNS.lastIndex = 0;
  for (let match = COLUMNS.exec(text); match; match = COLUMNS.exec(text)) {
    const suspicions = (match[1] ?? "").split(",").map((column) => suspicionOf(NAME.exec(column)?.[0] ?? ""));
    if (!suspicions.some(Boolean)) continue;
    const { literals, end } = readRows(text, endOf(match));
    for (const literal of literals) {
      const suspicion = suspicions[literal.column];
      if (suspicion && isSecret(text.slice(literal.start, literal.end), suspicion)) secrets.push(literal);
    }
    COLUMNS.lastIndex = end;
  }
  return secrets;
}

function readRows(text: string, start: number): { literals: Literal[]; end: number } {
  const literals: Literal[] = [];
  let [end, depth, column] = [start, 0, 0];
  for (let token = readAt(TOKEN, text, end); token; token = readAt(TOKEN, text, end)) {
    if (token.startsWith("'")) literals.push({ start: end + 1, end: end + token.length - 1, column });
    else if (token === "(") depth += 1;
    else if (token === ")") depth -= 1;
    else if (token === "," && depth === 1) column += 1;
    end += token.length;
    if (depth > 0) continue;
    const gap = readAt(NEXT_ROW, text, end);
    if (!gap) break;
    end += gap.length;
    column = 0;
  }
  return { literals, end };
}
