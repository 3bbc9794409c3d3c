import { estimateParts, estimateText } from "../core/estimate.ts";
import { extend } from "../core/extend.ts";
import type { Quote } from "./quotes.ts";

/** Shortening goes down to this share of the room, so that many more turns fit before the cache is broken again. */
const LOW_WATER = 0.6;
const HIGH_WATER = 0.9;
/** The latest quotes, which are never dropped, and the share of the room that they keep at older turns' expense. */
const RECENT = 6;
const RECENT_SHARE = 0.35;
/** The user's latest requests stay. More than one, because the last is often only "go on". */
const REQUESTS = 3;
/** Tool output above this size is bulky, and keeps only this much of its ends. */
const BULKY_TOKENS = 150;
const LABEL_TOKENS = 20;
/** No quote is clipped to less. */
const SMALLEST_TOKENS = 40;

type Sized = Quote & {
  readonly tokens: number;
  /** How many quotes this gap stands for. */
  readonly gap?: number;
  /** The quote before it was clipped. */
  readonly whole?: Quote;
};

export type Fitted = { readonly quotes: readonly Quote[]; readonly shortened: boolean };

const sized = (quote: Quote): Sized =>
  extend(quote, { tokens: LABEL_TOKENS + estimateText(quote.text) + estimateParts(quote.media ?? []) });

const isWork = ({ kind }: Quote) => kind === "output" || kind === "reply";

const total = (quotes: readonly Sized[]) => quotes.reduce((sum, quote) => sum + quote.tokens, 0);

/**
 * Fits quotes into `room` tokens; undefined if nothing useful fits. It replays the transcript's growth and shortens
 * at each point where that overflowed, so a longer transcript gives the same brief and then more until it overflows
 * again. Each shortening frees a fixed share of the room, which keeps the whole linear.
 */
export function fit(quotes: readonly Quote[], room: number): Fitted | undefined {
  let kept: Sized[] = [];
  let size = 0;
  let shortened = false;
  for (const quote of quotes.map(sized)) {
    kept.push(quote);
    size += quote.tokens;
    if (size <= room) continue;
    kept = shorten(kept, room);
    size = total(kept);
    if (size > room) return undefined;
    shortened = true;
  }
  return { quotes: kept, shortened };
}

/** Takes the mildest steps that reach the low-water mark. */
function shorten(quotes: Sized[], room: number): Sized[] {
  const excess = (kept: readonly Sized[]) => total(kept) - room * LOW_WATER;
  let kept = quotes;
  for (const step of [clipOldOutput, clipRecent, dropOldTurns]) {
    if (excess(kept) > 0) kept = step(kept, excess(kept), room);
  }
  // What is left is the task itself, which is worth more than the cache.
  return total(kept) > room * HIGH_WATER ? clipLargest(kept, excess(kept)) : kept;
}

/** Keeps about `tokens` of a text's two ends. */
export function clipText(text: string, tokens: number): string {
  const size = estimateText(text);
  if (size <= tokens) return text;
  let keep = Math.floor((text.length * tokens) / size / 2);
  // A text's ends can be denser than its middle.
  while (estimateText(text.slice(0, keep) + text.slice(text.length - keep)) > tokens) keep = Math.floor(keep * 0.8);
  const whole = (piece: string) => piece.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
  return `${whole(text.slice(0, keep))}\n[${text.length - 2 * keep} characters left out]\n${whole(text.slice(text.length - keep))}`;
}

function clip(current: Sized, tokens: number): Sized {
  const quote = current.whole ?? current;
  const media = estimateParts(quote.media ?? []) <= tokens / 2 ? quote.media : [];
  const note = media === quote.media ? "" : "\n[images and files left out]";
  const room = Math.max(tokens - 2 * LABEL_TOKENS - estimateParts(media ?? []), SMALLEST_TOKENS / 2);
  return { ...sized({ ...quote, media, text: clipText(quote.text, room) + note }), whole: quote };
}

function clipOldOutput(quotes: readonly Sized[], excess: number): Sized[] {
  let left = excess;
  return quotes.map((quote, index) => {
    if (left <= 0 || quote.kind !== "output" || quote.tokens <= 2 * BULKY_TOKENS || index >= quotes.length - RECENT)
      return quote;
    const clipped = clip(quote, BULKY_TOKENS);
    left -= quote.tokens - clipped.tokens;
    return clipped;
  });
}

/** Without this, one huge result would push out every turn before it. */
function clipRecent(quotes: readonly Sized[], excess: number, room: number): Sized[] {
  const recent = quotes.slice(-RECENT).filter(isWork);
  const spare = total(recent) - room * RECENT_SHARE;
  return clipLargest(quotes, Math.min(excess, spare), recent);
}

/** How many quotes hold the tools, the instructions and the first request. */
function openingOf(quotes: readonly Quote[]): number {
  const end = quotes.findIndex(isWork);
  const first = quotes.find((quote) => quote.kind === "task");
  return end >= 0 ? end : quotes.findLastIndex((quote) => quote.message <= (first?.message ?? 0)) + 1;
}

function dropOldTurns(quotes: readonly Sized[], excess: number): Sized[] {
  const opening = openingOf(quotes);
  const requests = [...new Set(quotes.filter(({ kind }) => kind === "task").map(({ message }) => message))].slice(
    -REQUESTS,
  );
  const kept: Sized[] = [];
  let left = excess;
  for (const [index, quote] of quotes.entries()) {
    const pinned =
      index < opening || index >= quotes.length - RECENT || (quote.kind === "task" && requests.includes(quote.message));
    if (pinned || (left <= 0 && !quote.gap)) {
      kept.push(quote);
      continue;
    }
    const before = kept.at(-1)?.gap ? kept.pop()?.gap : 0;
    const gap = (before ?? 0) + (quote.gap ?? 1);
    kept.push({
      ...sized({ label: "gap", text: `[${gap} blocks left out]`, kind: "reply", message: quote.message }),
      gap,
    });
    left -= quote.tokens;
  }
  return kept;
}

/** Clips every candidate above one size, the largest size that frees enough. */
function clipLargest(quotes: readonly Sized[], excess: number, candidates = quotes): Sized[] {
  const sizes = candidates.map((quote) => quote.tokens).sort((a, b) => b - a);
  let [count, sum] = [0, 0];
  do sum += sizes[count++] ?? 0;
  while (count < sizes.length && (sum - excess) / count < (sizes[count] ?? 0));
  const limit = Math.max((sum - excess) / count, 2 * SMALLEST_TOKENS);
  return quotes.map((quote) => (quote.tokens > limit && candidates.includes(quote) ? clip(quote, limit) : quote));
}
