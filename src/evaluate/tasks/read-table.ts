import { CsvError, parse } from "csv-parse/sync";
import { fieldName, GRADERS, type Row, TaskFault } from "./task.ts";

const DELIMITERS = [",", ";", "\t", "|"];

type Cells = { readonly line: number; readonly cells: readonly string[] };

const MISQUOTED = 'a quote is not closed, or is out of place; quote the whole cell, and write " in it as ""';

/** The header is the first line with a `prompt` column and a grader's. Whatever is above it is a title. */
function findHeader(lines: readonly string[]): { readonly index: number; readonly delimiter: string } {
  const candidates = lines
    .flatMap((line, index) =>
      DELIMITERS.map((delimiter) => ({
        index,
        delimiter,
        names: line.replaceAll('"', "").split(delimiter).map(fieldName),
      })),
    )
    .filter(({ names }) => names.includes("prompt"));
  const header = candidates.find(({ names }) => GRADERS.some((grader) => names.includes(grader))) ?? candidates[0];
  if (!header) throw new TaskFault(1, "no header row has a prompt column; begin with one such as prompt,contains");
  return header;
}

function cellsOf(text: string): Cells[] {
  const lines = text.split("\n");
  const { index, delimiter } = findHeader(lines);
  const rows: Cells[] = [];
  let line = index + 1;
  try {
    parse(lines.slice(index).join("\n"), {
      delimiter,
      relax_column_count: true,
      trim: true,
      // A quote inside a bare cell is text. But a quoted cell that is badly closed, and so keeps its opening
      // quote, may have swallowed the next rows.
      relax_quotes: true,
      cast(cell, { quoting }) {
        const suspect = quoting && cell.startsWith('"');
        if (suspect && !text.includes(`"${cell.replaceAll('"', '""')}"`)) throw new TaskFault(line, MISQUOTED);
        return cell;
      },
      on_record(cells, read) {
        rows.push({ line, cells });
        line = index + read.lines + 1;
        return null;
      },
    });
  } catch (error) {
    throw error instanceof CsvError ? new TaskFault(line, MISQUOTED) : error;
  }
  return rows.filter(({ cells }) => cells.some(Boolean));
}

/** The row of dashes under the header of a Markdown table. */
const isRule = ({ cells }: Cells) => cells.every((cell) => /^(:?-+:?)?$/.test(cell));

/** Reads CSV, whichever its delimiter. */
export function readTable(text: string): Row[] {
  const [header, ...rows] = cellsOf(text) as [Cells, ...Cells[]];
  const names = header.cells.map(fieldName);
  const twice = names.find((name, column) => name && names.indexOf(name) < column);
  if (twice) throw new TaskFault(header.line, `two columns are named ${twice}`);
  // Some programs end every row with a delimiter. In one row alone, it means that the cells have shifted.
  const width = rows.reduce((least, { cells }) => Math.min(least, cells.length), Infinity);
  return rows
    .filter((row, index) => index > 0 || !isRule(row))
    .filter(({ cells }) => cells.map(fieldName).join() !== names.join())
    .map(({ line, cells }) => {
      if (cells.length > Math.max(names.length, width) || cells.slice(names.length).some(Boolean)) {
        const counts = `${cells.length} cells, and the header has ${names.length}`;
        throw new TaskFault(line, `the row has ${counts}; put quotes around a cell that holds the delimiter`);
      }
      const named = names.map((name, column) => [name, cells[column] ?? ""]).filter(([name]) => name);
      return { line, value: Object.fromEntries(named) };
    });
}
