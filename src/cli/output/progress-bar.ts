// Clack's bar takes over the keyboard and exits at Ctrl-C, which would lose eval's report and leave its runs uncancelled.

const WIDTH = 24;

let drawn = "";

/** Replaces the last line of standard error, if that is a terminal. */
function draw(line: string): void {
  const { stderr } = process;
  if (!stderr.isTTY || line === drawn) return;
  drawn = line;
  stderr.cursorTo(0);
  stderr.write(line.slice(0, (stderr.columns || 80) - 1));
  stderr.clearLine(1);
}

/** `share` is how much is done, from 0 to 1. */
export const showBar = (share: number, label: string): void =>
  draw(`${"█".repeat(Math.floor(WIDTH * Math.min(1, share))).padEnd(WIDTH, "░")} ${label}`);

export const clearProgress = (): void => draw("");
