import { NATIVE_ADVISOR } from "../../core/advisors.ts";
import { isFunction, type ModelRequest } from "../../core/request.ts";
import type { Message } from "../../core/transcript.ts";
import { clientOf } from "../../dialects/index.ts";
import { canForce } from "../../providers/prepare/prepare-request.ts";
import type { Target } from "../../providers/provider.ts";
import { type Advisor, declaredAdvisors, type RouteAdvisor, routeAdvisors } from "../advisor.ts";
import type { Checkpoint } from "../checkpoints/checkpoint.ts";
import { AdvisorUses } from "../consultation/advisor-uses.ts";
import type { ConsultationDeps } from "../consultation/ask-advisor.ts";
import { Consultant } from "../consultation/consultant.ts";
import type { RouteHandover } from "../hooks/handover.ts";
import { forcedAdvisor, withFunctions, withGuidance, withNativeAdvisor } from "./offer-advisors.ts";
import { isNativePair } from "./ranks.ts";
import { replayAdvisorBlocks, usesSoFar } from "./replay.ts";
import { type ValidateAdvisorsOptions, validateAdvisors } from "./validate-advisors.ts";

/** The advice that a route adds. */
type RouteAdvice = {
  readonly advisors: readonly RouteAdvisor[];
  readonly guidance: boolean | string;
  readonly checks: readonly Checkpoint[];
  readonly handoverTo?: RouteHandover;
};

export type ResolveAdvisorsOptions = ValidateAdvisorsOptions & {
  /** The request's history with hidden rounds restored. */
  readonly history: readonly Message[];
  readonly route?: RouteAdvice;
  readonly side: boolean;
  /** A person has asked for a consultation. */
  readonly asked?: boolean;
  /** A route's advice may be streamed too. */
  readonly streamsHidden?: boolean;
  readonly maxRounds: number;
  readonly deps: ConsultationDeps;
};

/** What the hooks of a turn whose consultations we run have in common. */
export type Advising = {
  readonly advisors: readonly Advisor[];
  readonly consultant: Consultant;
  readonly uses: AdvisorUses;
  /** The advisor that checkpoints ask, and when they fire. */
  readonly checks?: { readonly advisor: Advisor; readonly checkpoints: readonly Checkpoint[] };
  /** The advisor that a person has asked for. */
  readonly asked?: Advisor;
  /** The advisor that `tool_choice` names, and whether the executor can be made to call it. */
  readonly forced?: { readonly advisor: Advisor; readonly byExecutor: boolean };
  /** Calls that the history ends with, and their advisor. */
  readonly pending?: { readonly advisor: Advisor; readonly ids: readonly string[] };
  allows(model: string): boolean;
};

export type ResolvedAdvisors = {
  /** What the executor is asked. */
  readonly request: ModelRequest;
  /** Empty when no advisor is in play. */
  readonly advisors: readonly Advisor[];
  /** The first advisor's model. */
  readonly lead?: Target;
  /** Undefined when there is no advisor, or the provider runs it. */
  readonly advising?: Advising;
};

/** Decides who advises on a turn and who runs the consultations. Throws a Fault for a request that can't be served. */
export function resolveAdvisors(options: ResolveAdvisorsOptions): ResolvedAdvisors {
  const { request, history, executors, route, side, deps, find, allows } = options;
  const declared = declaredAdvisors(request.tools);
  // A side request such as a title or a search is no task. Only one that continues a task's prompt keeps its tools, for the cache.
  const standing =
    route && !(side && (!request.tools.some(isFunction) || request.format))
      ? routeAdvisors(route.advisors, request.tools)
      : [];
  const advisors = declared.length ? declared : standing;
  deps.tally.warnings.push(...validateAdvisors(options, advisors));

  const defaultModel = executors[0].name;
  const lead = advisors[0] && find(advisors[0].model ?? defaultModel);
  const checks = checksOf(route?.checks ?? [], [advisors[0], standing[0]]);
  const forced = forcedAdvisor(request, advisors);
  const forcible = forced !== undefined && executors.every((executor) => canBeMadeToAsk(request, executor));
  const needsUs = options.asked || checks || deps.budget || route?.handoverTo || side || (forced && !forcible);
  const delegated = !needsUs && isAnthropicsTool(advisors) && lead !== undefined && isNativePair(executors, lead);

  const inBlocks =
    clientOf(request)?.advisorBlocks && !delegated ? (declared.find(isNative) ?? declared[0]) : undefined;
  const native = [...executors, ...(route?.handoverTo?.strong ?? [])].every(({ provider }) => provider.nativeAdvisor);
  const { messages, pending } = replayAdvisorBlocks(history, { tool: inBlocks?.tool.name, native, delegated });
  const guided = { ...request, messages: withGuidance(messages, route?.guidance, advisors) };
  if (!advisors.length) return { request: guided, advisors };
  if (delegated) return { request: withNativeAdvisor(guided, lead.model), advisors, lead };

  const tools = withFunctions(request.tools, advisors);
  const resumes = pending.length > 0 || isPaused(request.messages);
  const advising: Advising = {
    advisors,
    consultant: new Consultant({
      tools,
      defaultModel,
      deps,
      find,
      streams: request.stream && !clientOf(request)?.advisorBlocks,
      streamsHidden: options.streamsHidden,
    }),
    uses: new AdvisorUses({ nativeUses: usesSoFar(request.messages), closed: side }),
    checks: side ? undefined : checks,
    asked: options.asked ? advisors[0] : undefined,
    forced: forced && !resumes ? { advisor: forced, byExecutor: forcible && options.maxRounds > 1 } : undefined,
    pending: inBlocks && pending.length ? { advisor: inBlocks, ids: pending } : undefined,
    allows,
  };
  const toolChoice = forced ? undefined : request.toolChoice;
  return { request: { ...guided, tools, toolChoice }, advisors, lead, advising };
}

const isNative = ({ type }: Advisor) => type === NATIVE_ADVISOR;

/** Where a tool can't be named, forcing it would mean hiding the others, and so changing the prompt. */
const canBeMadeToAsk = (request: ModelRequest, executor: Target) =>
  canForce(request, executor) && executor.profile.named_tools !== false;

/** Anthropic runs one advisor, under one name. */
const isAnthropicsTool = (advisors: readonly Advisor[]) =>
  advisors.length === 1 && advisors.every((advisor) => isNative(advisor) && advisor.tool.name === "advisor");

/** The provider stopped among its own tools, and takes nothing between that reply and its continuation. */
function isPaused(messages: readonly Message[]): boolean {
  const last = messages.at(-1);
  return last?.role === "assistant" && last.parts.at(-1)?.kind === "opaque";
}

/** Checkpoints show the transcript, so they go to the first of the candidates that is meant to see it. */
function checksOf(checkpoints: readonly Checkpoint[], candidates: readonly (Advisor | undefined)[]) {
  const advisor = candidates.find((candidate) => candidate?.forwards);
  return advisor && checkpoints.length ? { advisor, checkpoints } : undefined;
}
