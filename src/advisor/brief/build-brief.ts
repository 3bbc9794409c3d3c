import { estimateText } from "../../core/estimate.ts";
import type { Tool } from "../../core/request.ts";
import { type CacheMark, type Message, type Part, said, type Trigger, text } from "../../core/transcript.ts";
import type { Advisor } from "../advisor.ts";
import { advisorPrompt, askText } from "../prompts.ts";
import { type BriefBlock, briefBlocks, renderBlock } from "./blocks.ts";
import { clipText } from "./clip.ts";
import { fitBlocks } from "./fit.ts";

/** What a consultation is about. */
export type ConsultationInput = {
  readonly trigger: Trigger | "executor";
  readonly question?: string;
  readonly tools: readonly Tool[];
  readonly transcript: readonly Message[];
};

export type Brief = { readonly messages: readonly Message[]; readonly shortened: boolean };

/** Room for the ask and the question is set aside whatever they say, so that they never move the transcript's cuts. */
const ASK_TOKENS = 250;
const QUESTION_SHARE = 0.1;
const SMALLEST_ROOM = 200;

const QUESTION_LABELS: Partial<Record<Trigger | "executor", string>> = {
  forced: "user",
  executor: "the executor's question",
};

/** The advisor's prompt, within `room` tokens. Undefined if nothing useful fits. */
export function buildBrief(
  advisor: Advisor,
  input: ConsultationInput,
  room: number,
  maxTokens: number | undefined,
): Brief | undefined {
  const { clean } = advisor;
  const system = clean(advisorPrompt(advisor.instructions, advisor.toolServers.length > 0));
  const free = room - estimateText(system) - ASK_TOKENS;
  if (free < SMALLEST_ROOM) return undefined;
  const questionRoom = advisor.forwards ? Math.floor(free * QUESTION_SHARE) : free;
  const fitted = fitBlocks(
    advisor.forwards ? briefBlocks(input.tools, input.transcript, clean) : [],
    free - questionRoom,
  );
  if (!fitted) return undefined;

  const asked = clean(input.question ?? "");
  const question = clipText(asked, questionRoom);
  const shortened = fitted.shortened || question !== asked;
  const marked = advisor.cache ? cachePoints(fitted.blocks, input.transcript, advisor) : [];
  const parts = fitted.blocks.flatMap((block) => partsOf(block, marked.includes(block) ? advisor.cache : undefined));
  const label = QUESTION_LABELS[input.trigger] ?? "why you are being asked";
  const ask = [
    question && renderBlock({ label, text: question }),
    askText({ trigger: input.trigger, shortened, maxTokens }),
  ];
  parts.push(text(ask.filter(Boolean).join("\n")));
  return { messages: [said("system", system), { role: "user", parts }], shortened };
}

function partsOf(block: BriefBlock, cache: CacheMark | undefined): Part[] {
  const media = (block.media ?? []).map(({ kind, source, filename }) => ({ kind, source, filename }));
  const parts: Part[] = [text(renderBlock(block)), ...media];
  return cache ? parts.with(-1, { ...(parts.at(-1) as Part), cache }) : parts;
}

/**
 * Marks the end, and the places where this advisor's last two briefs ended. A provider looks back only 20 blocks from
 * a mark, so without those the cache would miss after a few tool calls; two, because the last may have failed.
 */
function cachePoints(
  blocks: readonly BriefBlock[],
  transcript: readonly Message[],
  advisor: Advisor,
): (BriefBlock | undefined)[] {
  const consulted = ({ trigger, parts }: Message, index: number) => {
    // The results of withheld calls were added after the advisor had read the transcript.
    if (trigger) return [index - (trigger === "before_tools" && parts.length ? 2 : 1)];
    return parts.some((part) => part.kind === "call" && part.name === advisor.tool.name) ? [index] : [];
  };
  const earlier = transcript.flatMap(consulted).filter((index) => index < transcript.length - 1);
  const ends = [...new Set(earlier)].slice(-2).map((end) => blocks.findLast((block) => block.message <= end));
  return [...ends, blocks.at(-1)];
}
