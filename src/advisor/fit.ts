import { estimateParts, estimateText } from "../core/estimate.ts";
import type { Quote } from "./quotes.ts";

/** Shortening goes down to this share of the room, so that many more turns fit before the cache is broken again. */
const LOW_WATER = 0.6;
/** The latest quotes, which are never dropped. */
const RECENT = 6;
/** Tool output above this size is bulky, and keeps only this much of its ends. */
const BULKY_TOKENS = 150;
const LABEL_TOKENS = 20;
/** No quote is clipped to less. */
const SMALLEST_TOKENS = 40;

type Sized = Quote & { readonly tokens: number /** How many quotes this gap stands for. */; readonly gap?: number };

export type Fitted = { readonly quotes: readonly Quote[]; readonly shortened: boolean };

const sized = (quote: Quote): Sized => ({
  ...quote,
  tokens: LABEL_TOKENS + estimateText(quote.text) + estimateParts(quote.media ?? []),
});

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
    for (const step of [clipOldOutput, dropOldTurns, clipLargest]) {
      if (size > room * (step === clipLargest ? 0.9 : LOW_WATER)) kept = step(kept, size - room * LOW_WATER);
      size = total(kept);
    }
    if (size > room) return undefined;
    shortened = true;
  }
  return { quotes: kept, shortened };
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

function clip(quote: Sized, tokens: number): Sized {
  const media = estimateParts(quote.media ?? []) <= tokens / 2 ? quote.media : [];
  const note = media === quote.media ? "" : "\n[images and files left out]";
  const room = Math.max(tokens - 2 * LABEL_TOKENS - estimateParts(media ?? []), SMALLEST_TOKENS / 2);
  return sized({ ...quote, media, text: clipText(quote.text, room) + note });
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

/** The opening (tools, instructions and first request) and the user's latest request stay. */
function dropOldTurns(quotes: readonly Sized[], excess: number): Sized[] {
  const opening = quotes.findIndex((quote) => quote.kind === "output" || quote.kind === "reply");
  const latest = quotes.findLast((quote) => quote.kind === "task")?.message;
  const kept: Sized[] = [];
  let left = excess;
  for (const [index, quote] of quotes.entries()) {
    const pinned =
      opening < 0 ||
      index < opening ||
      index >= quotes.length - RECENT ||
      (quote.kind === "task" && quote.message === latest);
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

/** Clips every quote above one size, the largest size that frees enough. */
function clipLargest(quotes: readonly Sized[], excess: number): Sized[] {
  const sizes = quotes.map((quote) => quote.tokens).sort((a, b) => b - a);
  let [count, sum] = [0, 0];
  do sum += sizes[count++] ?? 0;
  while (count < sizes.length && (sum - excess) / count < (sizes[count] ?? 0));
  const limit = Math.max((sum - excess) / count, 2 * SMALLEST_TOKENS);
  return quotes.map((quote) => (quote.tokens > limit ? clip(quote, limit) : quote));
}
