import { estimateText } from "../../core/estimate.ts";
import type { Tool } from "../../core/request.ts";
import {
  type CacheMark,
  type Call,
  type ConsultationTrigger,
  type Message,
  type Part,
  said,
  type Trigger,
  text,
} from "../../core/transcript.ts";
import type { Redactor } from "../../redact/redactor.ts";
import type { Advisor } from "../advisor.ts";
import { advisorPrompt, askText } from "../prompts.ts";
import { type BriefBlock, blockOf, calledName, mediaIn, renderBlock } from "./blocks.ts";
import { focusedCachePoints, fullCachePoints, isAmongConsultations } from "./cache-points.ts";
import { clipText } from "./clip.ts";
import { fitBlocks } from "./fit.ts";
import { focus } from "./focused/focus.ts";
import { type RecordItem, recordOf } from "./record.ts";

/** What a consultation is about. */
export type ConsultationInput = {
  readonly trigger: ConsultationTrigger;
  readonly question?: string;
  /** The calls that made a checkpoint fire. */
  readonly calls?: readonly Call[];
  readonly tools: readonly Tool[];
  readonly transcript: readonly Message[];
};

export type BriefOptions = {
  /** The most tokens that the brief may take. */
  readonly room: number;
  /** The cap on the reply, if the advisor is to be told of it. */
  readonly maxTokens?: number;
  /** Masks a text that has to be cut. The brief as a whole is masked when it is sent. */
  readonly redact: Redactor;
};

export type Brief = {
  readonly messages: readonly Message[];
  /** It had to be cut to fit its room. */
  readonly shortened: boolean;
  /** What the advisor is to be able to look up, if the brief is focused and leaves anything out. */
  readonly record?: readonly RecordItem[];
};

/** Room for the ask and the question is set aside whatever they say, so that they never move the transcript's cuts. */
const ASK_TOKENS = 400;
const MOST_CALLS_NAMED = 10;
const QUESTION_SHARE = 0.1;
const SMALLEST_ROOM = 200;

/** These judge work that is done. The others ask what to do next. */
const REVIEWS: readonly string[] = ["done", "every"] satisfies Trigger[];

const QUESTION_LABELS: Partial<Record<ConsultationTrigger, string>> = {
  forced: "user",
  executor: "the executor's question",
};

/** The advisor's prompt. Undefined if nothing useful fits. It depends on nothing but its arguments. */
export function buildBrief(advisor: Advisor, input: ConsultationInput, options: BriefOptions): Brief | undefined {
  const { room, maxTokens, redact } = options;
  const { trigger, tools, transcript } = input;
  const record = advisor.forwards ? recordOf(tools, transcript) : [];
  const advisorTool = advisor.tool.name;
  const isReview = REVIEWS.includes(trigger);
  const focused = advisor.focused ? focus(record, { tools, advisorTool, isReview, redact }) : undefined;
  const blocks = focused?.blocks ?? record.map((item) => blockOf(item));

  const hasTools = advisor.toolServers.length > 0;
  const promptFor = (canReadRecord: boolean) => advisorPrompt(advisor.instructions, { hasTools, canReadRecord });
  const free = room - estimateText(promptFor(advisor.focused)) - ASK_TOKENS;
  if (free < SMALLEST_ROOM) return undefined;
  const questionRoom = advisor.forwards ? Math.floor(free * QUESTION_SHARE) : free;
  const fitted = fitBlocks(blocks, free - questionRoom, redact);
  if (!fitted) return undefined;

  const { question = "" } = input;
  const shortened = fitted.shortened || estimateText(question) > questionRoom;
  const canReadRecord = focused !== undefined && (focused.leavesOut || fitted.shortened || blocks.some(isCut));
  const marked = focused
    ? focusedCachePoints(fitted.blocks, {
        lasting: fitted.shortened ? 0 : focused.lasting,
        isFollowedSoon: advisor.cachesAlways || isAmongConsultations(trigger, transcript, advisorTool),
        isReread: hasTools,
      })
    : fullCachePoints(fitted.blocks, transcript, advisorTool);
  const parts = fitted.blocks.flatMap((block) => partsOf(block, marked.includes(block) ? advisor.cache : undefined));
  const label = QUESTION_LABELS[trigger] ?? "why you are being asked";
  const ask = [
    question && renderBlock({ label, text: clipText(question, questionRoom, redact) }),
    askText({ trigger, shortened, maxTokens, calls: namesOf(input.calls ?? [], record) }),
  ];
  parts.push(text(ask.filter(Boolean).join("\n")));
  const messages: Message[] = [said("system", promptFor(canReadRecord)), { role: "user", parts }];
  return { messages, shortened, record: canReadRecord ? record : undefined };
}

function namesOf(calls: readonly Call[], record: readonly RecordItem[]): string[] {
  const ids = new Set(calls.map(({ id }) => id));
  const items = record.filter(({ kind, call }) => kind === "call" && ids.has(call?.id ?? ""));
  return items.slice(-MOST_CALLS_NAMED).map((item) => `#${item.number} ${calledName(item).slice(0, 40)}`);
}

const isCut = ({ text, limit = Infinity }: BriefBlock) => estimateText(text) > limit;

function partsOf(block: BriefBlock, cache: CacheMark | undefined): Part[] {
  const parts: Part[] = [text(renderBlock(block)), ...mediaIn(block)];
  return cache ? parts.with(-1, { ...(parts.at(-1) as Part), cache }) : parts;
}
