import { estimateParts, estimateText } from "../../core/estimate.ts";
import { extend } from "../../core/extend.ts";
import type { Redactor } from "../../redact/redactor.ts";
import type { BriefBlock } from "./blocks.ts";
import { clipText } from "./clip.ts";

/** Shortening goes down to this share of the room, so that many more turns fit before the cache is broken again. */
const LOW_WATER = 0.6;
const HIGH_WATER = 0.9;
/** The latest blocks are never dropped, and aren't clipped while they take less than this share of the room. */
const RECENT = 6;
const RECENT_SHARE = 0.35;
/** The user's latest requests stay. More than one, because the last is often only "go on". */
const REQUESTS = 3;
/** Tool output above this size is bulky, and keeps only this much of its ends. */
const BULKY_TOKENS = 150;
const LABEL_TOKENS = 25;
/** For the words that say what was cut. */
const CUT_TOKENS = 20;
/** No block is clipped to less. */
const SMALLEST_TOKENS = 40;

type Sized = BriefBlock & {
  /** Its size once it is cut to its limit. */
  readonly tokens: number;
  /** How many blocks this gap stands for. */
  readonly gap?: number;
  /** Its images and files were taken out to save room. */
  readonly lostMedia?: boolean;
};

export type FitResult = {
  readonly blocks: readonly BriefBlock[];
  /** Whether they had to be cut further than their own limits say. */
  readonly shortened: boolean;
};

function sized(block: BriefBlock & Pick<Sized, "lostMedia">): Sized {
  const textTokens = Math.min(estimateText(block.text), block.limit ?? Infinity) + (block.limit ? CUT_TOKENS : 0);
  return extend(block, { tokens: LABEL_TOKENS + textTokens + estimateParts(block.media ?? []) });
}

const isWork = ({ kind }: BriefBlock) => kind === "output" || kind === "reply";

const total = (blocks: readonly Sized[]) => blocks.reduce((sum, block) => sum + block.tokens, 0);

/**
 * Fits blocks into `room` tokens; undefined if nothing useful fits.
 *
 * It adds the blocks in order, and shortens the brief each time that it overflows. A longer transcript meets the same
 * overflows, so its brief starts like the last one and the provider's cache holds. Each shortening frees a fixed share
 * of the room, so there are few. Only sizes change until the end, when each text that stays is cut and masked once.
 */
export function fitBlocks(blocks: readonly BriefBlock[], room: number, redact: Redactor): FitResult | undefined {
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
  return { blocks: kept.map((block) => cutToLimit(block, redact)), shortened };
}

function cutToLimit(block: Sized, redact: Redactor): BriefBlock {
  const { text, limit = Infinity, lostMedia } = block;
  const shown = estimateText(text) > limit ? clipText(text, limit, redact) : text;
  return { ...block, text: lostMedia ? `${shown}\n[images and files left out]` : shown };
}

/** Takes the mildest steps that reach the low-water mark. */
function shorten(blocks: Sized[], room: number): Sized[] {
  const excess = (kept: readonly Sized[]) => total(kept) - room * LOW_WATER;
  let kept = blocks;
  for (const step of [clipOldOutput, clipRecent, dropOldTurns]) {
    if (excess(kept) > 0) kept = step(kept, excess(kept), room);
  }
  // Only the task and its latest steps are left. They are clipped only if the brief is still nearly full.
  return total(kept) > room * HIGH_WATER ? clipLargest(kept, excess(kept)) : kept;
}

function clip(block: Sized, tokens: number): Sized {
  const keepsMedia = estimateParts(block.media ?? []) <= tokens / 2;
  const media = keepsMedia ? block.media : [];
  const room = Math.max(tokens - LABEL_TOKENS - CUT_TOKENS - estimateParts(media ?? []), SMALLEST_TOKENS / 2);
  const limit = Math.min(room, block.limit ?? Infinity);
  return sized({ ...block, media, limit, lostMedia: block.lostMedia || !keepsMedia });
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
  let [left, gap] = [excess, 0];
  // The latest blocks are pinned, so every gap is closed.
  blocks.forEach((block, index) => {
    const pinned =
      index < opening || index >= blocks.length - RECENT || (block.kind === "task" && requests.includes(block.message));
    if (pinned || (left <= 0 && !block.gap)) {
      if (gap) kept.push(gapOf(gap, blocks[index - 1] as Sized));
      kept.push(block);
      gap = 0;
    } else {
      gap += block.gap ?? 1;
      left -= block.tokens;
    }
  });
  return kept;
}

const gapOf = (gap: number, { message }: BriefBlock): Sized =>
  extend(sized({ label: "gap", text: `[${gap} blocks left out]`, kind: "reply", message }), { gap });

/** Frees `excess` tokens by clipping the largest candidates to a common size, which is as large as it can be. */
function clipLargest(blocks: readonly Sized[], excess: number, candidates = blocks): Sized[] {
  const sizes = candidates.map((block) => block.tokens).sort((a, b) => b - a);
  let count = 0;
  let sum = 0;
  do sum += sizes[count++] ?? 0;
  while (count < sizes.length && (sum - excess) / count < (sizes[count] ?? 0));
  const limit = Math.max((sum - excess) / count, 2 * SMALLEST_TOKENS);
  return blocks.map((block) => (block.tokens > limit && candidates.includes(block) ? clip(block, limit) : block));
}
