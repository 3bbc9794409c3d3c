import Table from "cli-table3";
import { printable } from "./terminal.ts";

export type Cell = string | number | null | undefined;

/** Counts, money and shares. */
const FIGURE = /^-?\$?\d[\d,.]*%?\+?$/;

/** A table for the terminal. Cells are made printable, a missing one shows as a dash, and figures align right. */
export function table(head: readonly string[], rows: readonly (readonly Cell[])[]): string {
  const drawn = new Table({
    head: head.map(printable),
    colAligns: head.map((_, column) => (rows.every((row) => FIGURE.test(String(row[column] ?? 0))) ? "right" : "left")),
    style: { head: [], border: [], compact: true },
  });
  for (const row of rows) drawn.push(row.map((cell) => printable(String(cell ?? "-")).replaceAll("\t", " ")));
  return drawn.toString();
}
