import { CsvError, parse } from "csv-parse/sync";
import { fieldName, type Row, TaskFault } from "./task.ts";

const DELIMITERS = [",", ";", "\t", "|"];

type Cells = { readonly line: number; readonly cells: readonly string[] };

/** The header is the first line with a `prompt` column. Whatever is above it is a title. */
function findHeader(lines: readonly string[]): { readonly index: number; readonly delimiter: string } {
  for (const [index, line] of lines.entries()) {
    const delimiter = DELIMITERS.find((each) =>
      line.split(each).some((cell) => fieldName(cell.replaceAll('"', "")) === "prompt"),
    );
    if (delimiter) return { index, delimiter };
  }
  throw new TaskFault(1, "no header row has a prompt column; begin with one such as prompt,contains");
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
      // A quote inside a bare cell is text. Relaxing all quotes would let an unclosed one swallow the next rows.
      relax_quotes: !/(^|[,;\t|]) *"/m.test(text),
      on_record(cells, read) {
        rows.push({ line, cells });
        line = index + read.lines + 1;
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new TaskFault(
      line,
      'a quote is not closed, or is out of place; quote the whole cell, and write " in it as ""',
    );
  }
  return rows.filter(({ cells }) => cells.some(Boolean));
}

/** Reads CSV, whichever its delimiter. */
export function readTable(text: string): Row[] {
  const [header, ...rows] = cellsOf(text) as [Cells, ...Cells[]];
  const names = header.cells.map(fieldName);
  const twice = names.find((name, column) => name && names.indexOf(name) < column);
  if (twice) throw new TaskFault(header.line, `two columns are named ${twice}`);
  // Some programs end every row with a delimiter. In one row alone, it means that the cells have shifted.
  const width = rows.reduce((least, { cells }) => Math.min(least, cells.length), Infinity);
  return rows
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
