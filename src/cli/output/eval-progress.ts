import type { EvalProgress } from "../../evaluate/evaluate.ts";
import { dollars } from "../../evaluate/report/wording.ts";

const WIDTH = 24;

/** Replaces the last line of standard error, if that is a terminal. */
function draw(line: string): void {
  const { stderr } = process;
  if (!stderr.isTTY) return;
  stderr.cursorTo(0);
  stderr.write(line.slice(0, (stderr.columns || 80) - 1));
  stderr.clearLine(1);
}

// Clack's bar takes over the keyboard and exits at Ctrl-C, which would lose the report and leave runs uncancelled.
export function showProgress({ done, total, spentUsd }: EvalProgress): void {
  const bar = "█".repeat(Math.floor((WIDTH * done) / total)).padEnd(WIDTH, "░");
  draw(`${bar} ${done}/${total} trials${spentUsd ? `, ${dollars(spentUsd)}` : ""}`);
}

export const clearProgress = (): void => draw("");
