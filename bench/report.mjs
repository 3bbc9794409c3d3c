import { median, spread } from "./samples.mjs";

/** Starts a Markdown table. Its rows are printed as they are measured. */
export function printHeading(subjects) {
  const titles = [
    "Workload",
    "Figure",
    ...subjects.map(({ title }) => title),
    "Switchyard ÷ Conferee",
    "Target",
    "Result",
  ];
  console.log();
  printCells(titles);
  printCells(widths(titles.length).map((width) => "-".repeat(width)));
}

/** `results` maps the name of each measure so far to its figures. */
export function printRow({ name, title, target }, subjects, results) {
  const figures = results.get(name);
  const ratio = ratioOf(figures.switchyard, figures.conferee);
  const { goal, met, note = "" } = judge(target, figures.conferee, ratio, results);
  printCells([
    name,
    title,
    ...subjects.map((subject) => formatFigures(figures[subject.name])),
    ratio === undefined ? "-" : `${ratio.toFixed(2)}×`,
    goal,
    met === undefined ? "-" : `${met ? "met" : "MISSED"}${note}`,
  ]);
}

/** `met` is undefined when a figure that the target needs was not measured. */
function judge(target, ours, ratio, results) {
  if (target?.timesLess) return { goal: `${target.timesLess}× less`, met: ratio && ratio >= target.timesLess };
  if (target?.under) return { goal: `under ${target.under}`, met: ours && median(ours) < target.under };
  if (target?.atMostTimes) {
    const growth = ratioOf(ours, results.get(target.of)?.conferee);
    return {
      goal: `≤ ${target.atMostTimes} × ${target.of}`,
      met: growth && growth <= target.atMostTimes,
      note: `, ${growth?.toFixed(1)}×`,
    };
  }
  return { goal: "-" };
}

export function ratioOf(above, below) {
  return above && below && median(above) / median(below);
}

export function formatFigures(figures) {
  if (!figures) return "-";
  const middle = median(figures);
  const text = middle >= 100 ? middle.toFixed(0) : middle.toPrecision(3);
  return figures.length > 1 ? `${text} ±${Math.round(spread(figures) * 100)}%` : text;
}

function widths(columns) {
  return [11, 44, ...Array(columns - 5).fill(16), 21, 9, 13];
}

function printCells(cells) {
  const padded = widths(cells.length).map((width, column) => cells[column].padEnd(width));
  console.log(`| ${padded.join(" | ")} |`);
}
