// Where a brief asks its provider to cache. A write costs a quarter more than plain input, and a read a tenth of it.
import { currentTask } from "../../clients/transcript/task.ts";
import type { ConsultationTrigger, Message } from "../../core/transcript.ts";
import type { BriefBlock } from "./blocks.ts";

const callsAdvisor = ({ parts }: Message, tool: string) =>
  parts.some((part) => part.kind === "call" && part.name === tool);

/**
 * A full brief only grows, so the next one can read all of it. This marks its end, and the places where this advisor's
 * last two briefs ended. A provider looks back only 20 blocks from a mark, so without those the cache would miss after
 * a few tool calls; two, because the last may have failed.
 */
export function fullCachePoints(
  blocks: readonly BriefBlock[],
  transcript: readonly Message[],
  advisorTool: string,
): (BriefBlock | undefined)[] {
  const consulted = (message: Message, index: number) => {
    const { trigger, parts } = message;
    // The results of withheld calls were added after the advisor had read the transcript.
    if (trigger) return [index - (trigger === "before_tools" && parts.length ? 2 : 1)];
    return callsAdvisor(message, advisorTool) ? [index] : [];
  };
  const earlier = transcript.flatMap(consulted).filter((index) => index < transcript.length - 1);
  const ends = [...new Set(earlier)].slice(-2).map((end) => blocks.findLast((block) => block.message <= end));
  return [...ends, blocks.at(-1)];
}

/**
 * Whether another consultation is near this one. In the middle of a task, one at its end is likely. After a final
 * review the next waits for a person, and mostly comes too late for the cache; its mark is only there to read a write.
 */
export const isAmongConsultations = (
  trigger: ConsultationTrigger,
  transcript: readonly Message[],
  advisorTool: string,
): boolean =>
  trigger !== "done" ||
  currentTask(transcript).some((message) => message.trigger !== undefined || callsAdvisor(message, advisorTool));

export type FocusedCacheOptions = {
  /** How many of the first blocks the next brief is expected to repeat. */
  readonly lasting: number;
  /** This brief is likely to be read again before the cache lapses. */
  readonly isFollowedSoon: boolean;
  /** The advisor has tools of the operator's, and reads the brief again after each use. */
  readonly isReread: boolean;
};

/** A focused brief shows the current work differently each time, so only its opening is ever read again. */
export const focusedCachePoints = (
  blocks: readonly BriefBlock[],
  { lasting, isFollowedSoon, isReread }: FocusedCacheOptions,
): (BriefBlock | undefined)[] => [
  isFollowedSoon ? blocks[lasting - 1] : undefined,
  isReread ? blocks.at(-1) : undefined,
];
