import { GATEWAY_ADVISORS, NATIVE_ADVISOR } from "../core/advisors.ts";
import { Fault, invalid } from "../core/fault.ts";
import { isFunction, type ModelRequest, type Tool } from "../core/request.ts";
import { type Message, preambleLength, text } from "../core/transcript.ts";
import type { Target, Targets } from "../providers/provider.ts";
import { canForce } from "../providers/ready.ts";
import { type Advisor, declaredAdvisors, type RouteAdvisor, routeAdvisors } from "./advisor.ts";
import type { CheckpointSettings } from "./checkpoints.ts";
import type { Consulting } from "./consult.ts";
import { checkStrictly, isNativePair, outranks } from "./pairs.ts";
import { Panel } from "./panel.ts";
import { guidance } from "./prompts.ts";
import { replay, usesSoFar } from "./replay.ts";

/** The advice that a route adds. */
export type RouteAdvice = {
  readonly advisors: readonly RouteAdvisor[];
  readonly guidance: boolean | string;
  readonly checkpoints?: CheckpointSettings;
};

export type Convening = {
  /** The request as the client sent it, and its history with hidden rounds restored. */
  readonly request: ModelRequest;
  readonly history: readonly Message[];
  readonly executors: Targets;
  readonly route?: RouteAdvice;
  readonly side: boolean;
  readonly strict: boolean;
  readonly maxAdvisors: number;
  readonly maxRounds: number;
  readonly shared: Consulting;
  find(model: string): Target | undefined;
  allows(model: string): boolean;
};

export type Convened = {
  /** What the executor is asked. */
  readonly request: ModelRequest;
  /** Empty when no advisor is in play. */
  readonly advisors: readonly Advisor[];
  /** The first advisor's model. */
  readonly lead?: Target;
  /** Undefined when there is no advisor, or the provider runs it. */
  readonly panel?: Panel;
};

/** Decides who advises on a turn and who runs the consultations. Throws a Fault for a request that can't be served. */
export function convene(convening: Convening): Convened {
  const { request, history, executors, route, side, shared, find } = convening;
  const declared = declaredAdvisors(request.tools);
  // An agent's tool-less side request, such as a title, is no task.
  const standing = route && !(side && !request.tools.length) ? routeAdvisors(route.advisors, request.tools) : [];
  const advisors = declared.length ? declared : standing;
  const defaultModel = executors[0].name;
  const lead = advisors[0] && find(advisors[0].model ?? defaultModel);
  vet(convening, advisors, declared);

  const checks = checksOf(route?.checkpoints, [advisors[0], standing[0]]);
  const alone = advisors.length === 1 && advisors[0]?.type === NATIVE_ADVISOR && advisors[0].tool.name === "advisor";
  const forced = forcedAdvisor(request, advisors);
  const forcible = executors.every((executor) => canForce(request, executor));
  const delegated =
    alone &&
    (!forced || forcible) &&
    !checks &&
    !shared.reserve &&
    !side &&
    lead !== undefined &&
    isNativePair(executors, lead);
  const shown = declared.find(({ type }) => type === NATIVE_ADVISOR) ?? declared[0];
  const native = executors.every(({ provider }) => provider.nativeAdvisor);
  const tool = delegated || request.wire?.dialect !== "messages" ? undefined : shown?.tool.name;
  const { messages, pending } = replay(history, { tool, native, delegated });
  const guided = {
    ...request,
    messages: route && advisors.length ? withGuidance(messages, route.guidance, advisors) : messages,
  };
  if (!advisors.length) return { request: guided, advisors };
  if (delegated) return { request: withModel(guided, lead.model), advisors, lead };

  const tools = offered(request.tools, declared, advisors);
  const panel = new Panel({
    advisors,
    checks,
    forced: forced && { advisor: forced, byExecutor: forcible && convening.maxRounds > 1 },
    pending,
    nativeUses: usesSoFar(request.messages),
    closed: side,
    streams: request.stream && request.wire?.dialect !== "messages",
    tools,
    defaultModel,
    shared,
    find,
    allows: convening.allows,
  });
  return { request: { ...guided, tools, toolChoice: forced ? undefined : request.toolChoice }, advisors, lead, panel };
}

function vet(
  { request, executors: [executor], strict, maxAdvisors, shared, find, allows }: Convening,
  advisors: readonly Advisor[],
  declared: readonly Advisor[],
): void {
  if (strict) checkStrictly(request, declared);
  if (declared.length > maxAdvisors)
    throw invalid("tools", `at most ${maxAdvisors} advisors are allowed (limits.advisors)`);
  if (advisors.length && request.demands?.includes("n")) throw invalid("n", "must be 1 when an advisor is in play");
  const barred = declared
    .flatMap(({ model, fallbacks }) => [model ?? [], fallbacks].flat())
    .find((model) => !allows(model));
  if (barred) throw new Fault("forbidden", `This key may not use the advisor model ${JSON.stringify(barred)}.`);
  for (const { model, type, maxTokens = 0 } of advisors) {
    const target = model ? find(model) : undefined;
    if (!target) continue;
    const cap = target.profile.max_output ?? Infinity;
    if (type === NATIVE_ADVISOR && maxTokens > cap)
      throw invalid("tools.advisor.max_tokens", `${model} writes at most ${cap} tokens`);
    if (!outranks(executor, target)) continue;
    const problem = `the advisor ${model} is weaker than the executor ${executor.name}`;
    if (strict) throw invalid("tools", problem);
    shared.tally.warnings.push(problem);
  }
}

/** Checkpoints show the transcript, so they go to the first of the candidates that is meant to see it. */
function checksOf(settings: CheckpointSettings | undefined, candidates: readonly (Advisor | undefined)[]) {
  const advisor = candidates.find((candidate) => candidate?.forwards);
  return advisor && settings && (settings.before_tools?.length || settings.stuck || settings.done)
    ? { advisor, settings }
    : undefined;
}

/** `tool_choice` can name an advisor by its declared type or by its function. */
function forcedAdvisor({ toolChoice, tools }: ModelRequest, advisors: readonly Advisor[]): Advisor | undefined {
  if (toolChoice?.mode === "required" && tools.length && tools.every((tool) => tool.kind === "advisor"))
    return advisors[0];
  if (toolChoice?.mode !== "tool" || tools.some((tool) => isFunction(tool) && tool.name === toolChoice.name))
    return undefined;
  const byType = GATEWAY_ADVISORS.some((type) => type === toolChoice.name);
  const advisor =
    advisors.find(({ type, tool }) => type === toolChoice.name || tool.name === toolChoice.name) ??
    (byType ? advisors[0] : undefined);
  if (byType && !advisor) throw invalid("tool_choice", `it names ${toolChoice.name}, but tools has no advisor`);
  return advisor;
}

/** A declared advisor's function takes its place in the list; a route's go last. */
function offered(tools: readonly Tool[], declared: readonly Advisor[], advisors: readonly Advisor[]): Tool[] {
  const functions = advisors.map((advisor) => advisor.tool);
  if (!declared.length) return [...tools, ...functions];
  return tools.map((tool) => (tool.kind === "advisor" ? (functions.shift() ?? tool) : tool));
}

const withModel = (request: ModelRequest, model: string): ModelRequest => ({
  ...request,
  tools: request.tools.map((tool) =>
    tool.kind === "advisor" ? { ...tool, parameters: { ...tool.parameters, model } } : tool,
  ),
});

function withGuidance(
  messages: readonly Message[],
  wording: boolean | string,
  advisors: readonly Advisor[],
): readonly Message[] {
  if (!wording) return messages;
  const added = text(wording === true ? guidance(advisors.map(({ tool }) => tool.name)) : wording);
  const end = preambleLength(messages);
  const last = messages[end - 1];
  if (!last?.parts.every((part) => part.kind === "text"))
    return messages.toSpliced(end, 0, { role: "system", parts: [added] });
  return messages.with(end - 1, { ...last, parts: [...last.parts, added] });
}
