// Masking is slow beside forwarding, so of a long text only the ends that are kept get masked. But a cut can part a
// secret from the name or prefix that gives it away. So each end is masked together with a margin beyond the cut, and
// the margin is then thrown away.
import type { Redactor } from "./redactor.ts";

/** Longer than any stretch of text that our patterns need in order to know a secret. */
const MARGIN = 2560;
/** Enough to know a secret by: its name, and its first characters. */
const OPENING = 256;
const ARMOUR_LINE = 64;
/** Enough for a few of a table's lines, such as its names and the rules above and below them. */
const TABLE_LINES = 1024;

/** A cut can fall inside a character that takes two code units. */
const whole = (piece: string) => piece.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");

/** At most the first `length` characters of a text, masked. */
export function maskedHead(text: string, length: number, redact: Redactor): string {
  const masked = redact(text.slice(0, length + MARGIN));
  const isWhole = text.length <= length + MARGIN;
  return whole(masked.slice(0, isWhole ? length : Math.max(0, Math.min(length, masked.length - MARGIN))));
}

/** About `length` characters of a text from `start` on, masked. */
export function maskedFrom(text: string, start: number, length: number, redact: Redactor): string {
  const lead = leadUpTo(text, start);
  const end = start + length;
  const window = lead + text.slice(start, end + MARGIN);
  const masked = redact(window);
  if (masked === window) return whole(text.slice(start, end));
  // The two agree up to the cut, or up to a secret that lies across it, which is then shown as its mask.
  const maskedLead = redact(lead);
  let from = 0;
  while (from < maskedLead.length && masked[from] === maskedLead[from]) from += 1;
  // The margin after the end is usually masked the same by itself. If not, a secret lies across that cut.
  const trail = text.slice(end, end + MARGIN);
  const maskedTrail = redact(trail);
  const to = masked.length - (masked.endsWith(maskedTrail) ? maskedTrail : trail).length;
  return whole(masked.slice(from, Math.max(from, to)));
}

/**
 * The margin before `index`. If a private key or one long word reaches across all of it, then its opening too, and
 * otherwise the text's first lines, where a table names its columns.
 */
function leadUpTo(text: string, index: number): string {
  const from = index - MARGIN;
  if (from <= 0) return text.slice(0, index);
  const before = text.slice(0, from);
  const armour = before.includes("-----BEGIN ") ? before.lastIndexOf("-----BEGIN ") : -1;
  const isInKey = armour >= 0 && !before.includes("-----END ", armour);
  if (isInKey) return before.slice(armour, armour + ARMOUR_LINE) + text.slice(from, index);
  const word = startOfWord(before);
  const line = before.lastIndexOf("\n", word - OPENING) + 1;
  if (from - line < TABLE_LINES) return firstLines(before.slice(0, line)) + text.slice(line, index);
  return before.slice(Math.max(0, word - OPENING), word + OPENING) + text.slice(from, index);
}

const firstLines = (text: string) => text.slice(0, text.lastIndexOf("\n", TABLE_LINES) + 1);

function startOfWord(text: string): number {
  const afterBlank = text.lastIndexOf(" ") + 1;
  return afterBlank + text.slice(afterBlank).lastIndexOf("\n") + 1;
}
