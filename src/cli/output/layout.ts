// Fits text to the terminal's width.
import { printable } from "./terminal.ts";

const NARROWEST = 60;
const WIDEST = 120;
/** Nearly all that takes two columns. */
const WIDE = /[\u1100-\u115f\u2e80-\ud7a3\uf900-\ufaff\uff00-\uff60\u{20000}-\u{3ffff}\p{Emoji_Presentation}]/u;

export const columns = (): number => Math.min(Math.max(process.stdout.columns || 80, NARROWEST), WIDEST);

export const oneLine = (text: string): string => printable(text.replace(/\s+/g, " ")).trim();

/** Breaks a line at spaces where it can, and leaves nothing else out. */
export function wrapped(line: string, width: number): string[] {
  const most = WIDE.test(line) ? Math.floor(width / 2) : width;
  const pieces = line.matchAll(new RegExp(`(.{1,${most}})(?: |$)|.{${most}}`, "gsu"));
  return line ? Array.from(pieces, ([piece, words]) => words ?? piece) : [""];
}

/** Text after a label, wrapped under itself. An ellipsis stands for what is past `maxLines`. */
export function hanging(label: string, text: string, maxLines = Infinity): string {
  const all = wrapped(oneLine(text), columns() - label.length - 1);
  return label + all.slice(0, maxLines).join(`\n${" ".repeat(label.length)}`) + (all.length > maxLines ? "…" : "");
}
