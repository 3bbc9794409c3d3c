// What one model is asked in a consultation, and how to ask it again when that fails.
import { estimatePrompt } from "../../core/estimate.ts";
import { Fault } from "../../core/fault.ts";
import type { ModelRequest, Thinking } from "../../core/request.ts";
import type { ServerTools } from "../../loop/hooks.ts";
import type { Target } from "../../providers/provider.ts";
import type { Redactor } from "../../redact/redactor.ts";
import type { Advisor } from "../advisor.ts";
import { buildBrief, type ConsultationInput } from "../brief/build-brief.ts";
import { READ_RECORD } from "../brief/read-record.ts";
import { type AdvisorLookup, advisorTools, recordLookup } from "./advisor-tools.ts";
import { failureOf } from "./failures.ts";
import { afterOverthinking, outputCap } from "./output-cap.ts";

/** Assumed for a model whose context window nobody has stated. */
const DEFAULT_WINDOW = 128_000;
/** After a provider says that the brief is too long, it is cut to this share. */
const SHRINK = 0.5;
/** The share of the room that is kept for the results of the advisor's tools. */
const RESULT_SHARE = 0.25;

/** The advisor's reply had no advice. */
export class NoAdvice extends Fault {
  readonly ranOut: boolean;

  constructor(ranOut: boolean) {
    const overthought = "spent its whole output cap on thinking; raise max_completion_tokens or lower reasoning.effort";
    super("empty_reply", `the advisor ${ranOut ? overthought : "gave an empty reply"}`);
    this.ranOut = ranOut;
  }
}

export type AdvisorRequestOptions = {
  readonly advisor: Advisor;
  readonly target: Target;
  readonly input: ConsultationInput;
  readonly redact: Redactor;
  /** The tools of the advisor's MCP servers. */
  readonly lookups?: readonly AdvisorLookup[];
  /** The rest are set only on a second try. */
  readonly maxTokens?: number;
  readonly thinking?: Thinking;
  readonly largestBrief?: number;
  readonly askedTwice?: boolean;
};

export type AdvisorRequest = {
  readonly request: ModelRequest;
  /** Runs the request's tools, if it has any. */
  readonly tools?: ServerTools;
  readonly shortened: boolean;
};

const windowOf = ({ profile, listing }: Target) => profile.context_window ?? listing.contextWindow() ?? DEFAULT_WINDOW;

/** A brief that fits this model, with its cap and tools. Undefined if nothing useful fits. It asks no model. */
export function advisorRequest(options: AdvisorRequestOptions): AdvisorRequest | undefined {
  const { advisor, target, input, redact, lookups = [], largestBrief = Infinity } = options;
  const window = windowOf(target);
  const { maxTokens = outputCap(advisor, target.profile, window), thinking = advisor.thinking } = options;
  const mayUse = [...lookups.map(({ tool }) => tool), ...(advisor.focused ? [READ_RECORD] : [])];
  const resultRoom = mayUse.length ? (window - maxTokens) * RESULT_SHARE : 0;
  const room = Math.min(
    largestBrief,
    window - maxTokens - resultRoom - estimatePrompt({ tools: mayUse, messages: [] }),
  );
  const brief = buildBrief(advisor, input, { room, maxTokens: advisor.maxTokens && maxTokens, redact });
  if (!brief) return undefined;
  const offered = brief.record ? [...lookups, recordLookup(brief.record)] : lookups;
  const running = { maxCalls: advisor.maxToolCalls, room: resultRoom, redact };
  return {
    request: {
      model: target.id,
      messages: brief.messages,
      tools: offered.map(({ tool }) => tool),
      stream: false,
      imagesOptional: true,
      maxTokens,
      thinking,
      temperature: advisor.temperature,
    },
    tools: offered.length ? advisorTools(offered, running) : undefined,
    shortened: brief.shortened,
  };
}

/** How to ask after this failure; undefined if that wouldn't help. Each kind of failure gets one more try. */
export function retryOf(
  options: AdvisorRequestOptions,
  request: ModelRequest,
  fault: Fault,
): AdvisorRequestOptions | undefined {
  const { advisor, target, largestBrief, askedTwice } = options;
  if (failureOf(fault) === "prompt_too_long")
    return advisor.forwards && !largestBrief
      ? { ...options, largestBrief: estimatePrompt(request) * SHRINK }
      : undefined;
  // A client that declared the advisor is told of the failure, and decides for itself.
  if (fault instanceof NoAdvice && !advisor.type && !askedTwice) {
    const settings = afterOverthinking(advisor, target.profile, request.maxTokens ?? 0, windowOf(target));
    return { ...options, ...(fault.ranOut && settings), askedTwice: true };
  }
  // A model that takes no tools can't ask for what a focused brief leaves out, so it gets the full one.
  const rejectsTools =
    [400, 404, 422, 500].includes(fault.status) && /\btools?\b|tool.?choice|function.?call/i.test(fault.message);
  return rejectsTools && request.tools.includes(READ_RECORD)
    ? { ...options, advisor: { ...advisor, focused: false } }
    : undefined;
}
