import { formatFigures, ratioOf } from "../report.mjs";

const MOST_GROWTH = 12;
const MOST_OVER_SIBLING = 2;

const TITLES = ["Case", "Traffic", "Small, CPU ms", "Large, CPU ms", "Large ÷ small", "÷ sibling", "Flags"];
const WIDTHS = [19, 36, 13, 13, 13, 12, 12];

/** Prints a Markdown table. `figuresOf(name)` gives a case's small and large samples, undefined if it was not run. */
export function printCases(cases, figuresOf) {
  console.log();
  printCells(TITLES);
  printCells(WIDTHS.map((width) => "-".repeat(width)));
  for (const each of cases) printCells(cellsOf(each, figuresOf));
  console.log(`\n"÷ sibling" is against the cheapest sibling, small then large. COSTLY is over ${MOST_OVER_SIBLING}×.`);
  console.log(`GROWS is over ${MOST_GROWTH}× for ten times the input.`);
}

function cellsOf({ name, title, siblings }, figuresOf) {
  const own = figuresOf(name);
  const growth = ratioOf(own[1], own[0]);
  const measured = siblings.map(figuresOf).filter(([small]) => small);
  const over = own.map((figures, size) => Math.max(...measured.map((sibling) => ratioOf(figures, sibling[size]))));
  const flags = [Math.max(...over) > MOST_OVER_SIBLING && "COSTLY", growth > MOST_GROWTH && "GROWS"];
  return [
    name,
    title,
    ...own.map(formatFigures),
    times(growth),
    measured.length ? over.map(times).join(", ") : "-",
    flags.filter(Boolean).join(" "),
  ];
}

const times = (ratio) => `${ratio.toFixed(1)}×`;

function printCells(cells) {
  console.log(`| ${cells.map((cell, column) => cell.padEnd(WIDTHS[column])).join(" | ")} |`);
}
