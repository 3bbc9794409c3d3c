import type { Profile } from "../core/profile.ts";
import { isForced, type ModelRequest, type Tool } from "../core/request.ts";
import { takesBudget, thinks } from "../core/thinking.ts";
import { preambleLength } from "../core/transcript.ts";
import type { DialectName } from "../core/wire.ts";
import { withCacheMarks } from "./cache-marks.ts";
import type { Target } from "./provider.ts";
import { readyCalls } from "./ready-calls.ts";
import { readyParts, untranslatable } from "./ready-parts.ts";
import { ToolView } from "./ready-tools.ts";

export type Readied = {
  readonly request: ModelRequest;
  readonly dialect: DialectName;
  readonly tools: ToolView;
  /** What the model can't take and won't be sent. */
  readonly dropped: readonly string[];
};

type Drop = (what: string) => void;

function dialectFor({ provider, profile }: Target, request: ModelRequest): DialectName {
  const needsResponses = profile.chat === false || (profile.thinks_with_tools === false && request.tools.length > 0);
  return provider.alsoChat && request.wire?.dialect === "chat" && !needsResponses ? "chat" : provider.dialect;
}

/** Whether the model can be made to call a tool while it thinks as the request says. */
export function canForce(request: ModelRequest, target: Target): boolean {
  const { profile } = target;
  if (profile.forced_tools === false) return false;
  if (!thinks(request.thinking, profile)) return true;
  const budgeted = target.provider.dialect === "messages" && request.thinking && takesBudget(request.thinking, profile);
  return profile.forced_tools !== "without_thinking" && !budgeted;
}

/**
 * Readies a request for one model. It is pure, and a longer history gives a longer prompt with the same beginning.
 * Throws an `invalid_request` Fault for something that the answer depends on and that the model can't be sent.
 */
export function ready(original: ModelRequest, target: Target): Readied {
  const { profile, provider } = target;
  const dialect = dialectFor(target, original);
  const translated = original.wire?.dialect !== dialect;
  const dropped = new Set<string>(translated ? original.hints : undefined);
  const drop: Drop = (what) => dropped.add(what);
  const [demand] = (translated && original.demands) || [];
  if (demand) throw untranslatable(`The field ${demand}`, { issuer: provider.name, dialect });

  const takesSystem = profile.system_messages ?? (!translated || dialect === "responses");
  const defersTools = !translated && (takesSystem || !loadsToolsInPlace(original));
  const declared = defersTools || translated ? original.tools : original.tools.map(undeferred);
  const tools = new ToolView(declared, translated, profile, drop);
  const reader = { issuer: provider.name, dialect, profile, tools, takesSystem, defersTools, drop };
  const history = readyCalls(readyParts(original.messages, reader), dialect, profile);
  const marks = original.cachePrompt && (dialect === "messages" || profile.cache_marks === "cache_control");
  const named = { ...original, model: target.model, messages: marks ? withCacheMarks(original, history) : history };
  const chosen = readyChoice(named, tools, target, translated, drop);
  return { request: readySettings(chosen, dialect, profile, drop), dialect, tools, dropped: [...dropped] };
}

const loadsToolsInPlace = ({ messages }: ModelRequest) =>
  messages
    .slice(preambleLength(messages))
    .some(({ role, parts }) => role === "system" && parts.some((part) => part.kind !== "text"));

const undeferred = (tool: Tool): Tool =>
  tool.kind === "hosted" ? tool : { ...tool, deferred: undefined, ...(tool.kind === "function" && { inline: false }) };

function readyChoice(
  request: ModelRequest,
  view: ToolView,
  target: Target,
  translated: boolean,
  drop: Drop,
): ModelRequest {
  let { toolChoice, thinking } = request;
  let { tools } = view;
  const only = (names: readonly string[]) =>
    tools.filter((tool) => tool.kind === "function" && names.includes(tool.name));
  const relax = () => {
    drop("tool_choice");
    toolChoice = { mode: "auto" };
  };
  if (toolChoice?.mode === "tool") {
    const { name } = toolChoice;
    const tool = request.tools.find((each) => each.kind === "function" && each.name === name) ?? toolChoice;
    toolChoice = { ...toolChoice, ...view.nameOf({ name, ...tool }), wire: toolChoice.wire };
    if (translated && !only([toolChoice.name]).length) relax();
    else if (target.profile.named_tools === false)
      [tools, toolChoice] = [only([toolChoice.name]), { mode: "required" }];
  } else if (toolChoice?.allowed && translated) {
    tools = only(toolChoice.allowed.map((name) => view.nameOf({ name }).name));
  }
  if (isForced(toolChoice) && !canForce(request, target)) {
    // A call that the client insists on matters more than thinking does.
    const canStop = target.profile.efforts?.includes("none") ?? true;
    if (!canStop || target.profile.forced_tools === false) relax();
    else {
      drop("thinking");
      thinking = { effort: "none" };
    }
  }
  return { ...request, tools, toolChoice, thinking };
}

function readySettings(request: ModelRequest, dialect: DialectName, profile: Profile, drop: Drop): ModelRequest {
  const kept = <T>(name: string, value: T | undefined, allowed: boolean) => {
    if (value !== undefined && !allowed) drop(name);
    return allowed ? value : undefined;
  };
  let thinking = kept("reasoning effort", request.thinking, profile.efforts?.length !== 0);
  if (dialect === "chat" && profile.thinks_with_tools === false && request.tools.length && thinks(thinking, profile)) {
    drop("reasoning effort");
    thinking = { effort: "none" };
  }
  const samples = profile.sampling === "without_thinking" ? !thinks(thinking, profile) : profile.sampling !== false;
  return {
    ...request,
    thinking,
    temperature: kept("temperature", request.temperature, samples),
    topP: kept("top_p", request.topP, samples),
    stop: kept("stop", request.stop, dialect !== "responses"),
    maxTokens: request.maxTokens && Math.min(request.maxTokens, profile.max_output ?? Infinity),
    cacheKey: profile.cache_key === false ? undefined : request.cacheKey,
  };
}
