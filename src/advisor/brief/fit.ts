import { estimateParts, estimateText } from "../../core/estimate.ts";
import { extend } from "../../core/extend.ts";
import type { BriefBlock } from "./blocks.ts";
import { clipText } from "./clip.ts";

/** Shortening goes down to this share of the room, so that many more turns fit before the cache is broken again. */
const LOW_WATER = 0.6;
const HIGH_WATER = 0.9;
/** The latest blocks, which are never dropped, and the share of the room that they keep at older turns' expense. */
const RECENT = 6;
const RECENT_SHARE = 0.35;
/** The user's latest requests stay. More than one, because the last is often only "go on". */
const REQUESTS = 3;
/** Tool output above this size is bulky, and keeps only this much of its ends. */
const BULKY_TOKENS = 150;
const LABEL_TOKENS = 20;
/** No block is clipped to less. */
const SMALLEST_TOKENS = 40;

type Sized = BriefBlock & {
  readonly tokens: number;
  /** How many blocks this gap stands for. */
  readonly gap?: number;
  /** The block before it was clipped. */
  readonly whole?: BriefBlock;
};

export type FitResult = { readonly blocks: readonly BriefBlock[]; readonly shortened: boolean };

const sized = (block: BriefBlock): Sized =>
  extend(block, { tokens: LABEL_TOKENS + estimateText(block.text) + estimateParts(block.media ?? []) });

const isWork = ({ kind }: BriefBlock) => kind === "output" || kind === "reply";

const total = (blocks: readonly Sized[]) => blocks.reduce((sum, block) => sum + block.tokens, 0);

/**
 * Fits blocks into `room` tokens; undefined if nothing useful fits. It replays the transcript's growth and shortens
 * at each point where that overflowed, so a longer transcript gives the same brief and then more until it overflows
 * again. Each shortening frees a fixed share of the room, which keeps the whole linear.
 */
export function fitBlocks(blocks: readonly BriefBlock[], room: number): FitResult | undefined {
  let kept: Sized[] = [];
  let size = 0;
  let shortened = false;
  for (const block of blocks.map(sized)) {
    kept.push(block);
    size += block.tokens;
    if (size <= room) continue;
    kept = shorten(kept, room);
    size = total(kept);
    if (size > room) return undefined;
    shortened = true;
  }
  return { blocks: kept, shortened };
}

/** Takes the mildest steps that reach the low-water mark. */
function shorten(blocks: Sized[], room: number): Sized[] {
  const excess = (kept: readonly Sized[]) => total(kept) - room * LOW_WATER;
  let kept = blocks;
  for (const step of [clipOldOutput, clipRecent, dropOldTurns]) {
    if (excess(kept) > 0) kept = step(kept, excess(kept), room);
  }
  // What is left is the task itself, which is worth more than the cache.
  return total(kept) > room * HIGH_WATER ? clipLargest(kept, excess(kept)) : kept;
}

function clip(current: Sized, tokens: number): Sized {
  const block = current.whole ?? current;
  const media = estimateParts(block.media ?? []) <= tokens / 2 ? block.media : [];
  const note = media === block.media ? "" : "\n[images and files left out]";
  const room = Math.max(tokens - 2 * LABEL_TOKENS - estimateParts(media ?? []), SMALLEST_TOKENS / 2);
  return { ...sized({ ...block, media, text: clipText(block.text, room) + note }), whole: block };
}

function clipOldOutput(blocks: readonly Sized[], excess: number): Sized[] {
  let left = excess;
  return blocks.map((block, index) => {
    if (left <= 0 || block.kind !== "output" || block.tokens <= 2 * BULKY_TOKENS || index >= blocks.length - RECENT)
      return block;
    const clipped = clip(block, BULKY_TOKENS);
    left -= block.tokens - clipped.tokens;
    return clipped;
  });
}

/** Without this, one huge result would push out every turn before it. */
function clipRecent(blocks: readonly Sized[], excess: number, room: number): Sized[] {
  const recent = blocks.slice(-RECENT).filter(isWork);
  const spare = total(recent) - room * RECENT_SHARE;
  return clipLargest(blocks, Math.min(excess, spare), recent);
}

/** How many blocks hold the tools, the instructions and the first request. */
function openingOf(blocks: readonly BriefBlock[]): number {
  const end = blocks.findIndex(isWork);
  const first = blocks.find((block) => block.kind === "task");
  return end >= 0 ? end : blocks.findLastIndex((block) => block.message <= (first?.message ?? 0)) + 1;
}

function dropOldTurns(blocks: readonly Sized[], excess: number): Sized[] {
  const opening = openingOf(blocks);
  const requests = [...new Set(blocks.filter(({ kind }) => kind === "task").map(({ message }) => message))].slice(
    -REQUESTS,
  );
  const kept: Sized[] = [];
  let left = excess;
  for (const [index, block] of blocks.entries()) {
    const pinned =
      index < opening || index >= blocks.length - RECENT || (block.kind === "task" && requests.includes(block.message));
    if (pinned || (left <= 0 && !block.gap)) {
      kept.push(block);
      continue;
    }
    const before = kept.at(-1)?.gap ? kept.pop()?.gap : 0;
    const gap = (before ?? 0) + (block.gap ?? 1);
    kept.push({
      ...sized({ label: "gap", text: `[${gap} blocks left out]`, kind: "reply", message: block.message }),
      gap,
    });
    left -= block.tokens;
  }
  return kept;
}

/** Clips every candidate above one size, the largest size that frees enough. */
function clipLargest(blocks: readonly Sized[], excess: number, candidates = blocks): Sized[] {
  const sizes = candidates.map((block) => block.tokens).sort((a, b) => b - a);
  let [count, sum] = [0, 0];
  do sum += sizes[count++] ?? 0;
  while (count < sizes.length && (sum - excess) / count < (sizes[count] ?? 0));
  const limit = Math.max((sum - excess) / count, 2 * SMALLEST_TOKENS);
  return blocks.map((block) => (block.tokens > limit && candidates.includes(block) ? clip(block, limit) : block));
}
