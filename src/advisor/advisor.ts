import { type AdvisorParameters, type AdvisorType, NATIVE_ADVISOR } from "../core/advisors.ts";
import { invalid } from "../core/fault.ts";
import { digest } from "../core/ids.ts";
import {
  type AdvisorTool,
  type FunctionTool,
  isAdvisor,
  isFunction,
  type Thinking,
  type Tool,
} from "../core/request.ts";
import type { CacheMark } from "../core/transcript.ts";
import { toolDescription } from "./prompts.ts";

/** A route's advisor can also be given tools, and a choice of brief. */
export type RouteAdvisor = AdvisorParameters & {
  readonly brief?: "focused" | "full";
  readonly mcp_servers?: readonly string[];
  readonly max_tool_calls?: number;
};

/** An advisor with its defaults filled in. */
export type Advisor = {
  /** Undefined for a route's advisor, which the client doesn't see. */
  readonly type?: AdvisorType;
  readonly name?: string;
  /** The function that the executor calls. */
  readonly tool: FunctionTool;
  readonly model?: string;
  readonly fallbacks: readonly string[];
  readonly instructions?: string;
  readonly forwards: boolean;
  /** It is shown what the question needs of the transcript, and can ask for the rest. */
  readonly focused: boolean;
  readonly maxUses: number;
  /** Undefined for the model's own cap. */
  readonly maxTokens?: number;
  /** `maxTokens` is a default of ours, which may be raised to leave room for thinking. */
  readonly capGrows: boolean;
  readonly thinking?: Thinking;
  readonly temperature?: number;
  readonly cache?: CacheMark;
  /** Caching was asked for, so it is done even where we wouldn't expect it to pay. */
  readonly cachesAlways: boolean;
  /** Whether credentials are masked in what it is sent. */
  readonly redacts: boolean;
  readonly streams: boolean;
  readonly toolServers: readonly string[];
  readonly maxToolCalls: number;
};

const DEFAULTS = {
  declared: { forwards: false, maxUses: 1, maxTokens: 1400 },
  native: { forwards: true, maxUses: Infinity, maxTokens: undefined },
  route: { forwards: true, maxUses: 3, maxTokens: 2048 },
} as const;
const DEFAULT_TOOL_CALLS = 8;

type Declared = Pick<AdvisorTool, "cache"> & { readonly type?: AdvisorType; readonly parameters: RouteAdvisor };

export const declaredAdvisors = (tools: readonly Tool[]): Advisor[] =>
  nameAdvisors(tools.filter(isAdvisor), tools, "tools");

export const routeAdvisors = (advisors: readonly RouteAdvisor[], tools: readonly Tool[], at = "advisors"): Advisor[] =>
  nameAdvisors(
    advisors.map((parameters) => ({ parameters })),
    tools,
    at,
  );

/** Throws an `invalid_request` Fault if two advisors would be the same function. */
function nameAdvisors(declared: readonly Declared[], tools: readonly Tool[], at: string): Advisor[] {
  if (!declared.length) return [];
  const clients = new Set(tools.filter(isFunction).map((tool) => tool.name));
  const seen = new Set<string>();
  return declared.map((each) => {
    const { name } = each.parameters;
    const slug =
      (name ?? "")
        .toLowerCase()
        .replace(/[^a-z0-9]+/g, "_")
        .replace(/^_|_$/g, "") || (name ? digest(name, 8) : "");
    if (seen.has(slug)) {
      throw invalid(
        at,
        name
          ? `the advisor name "${name}" clashes with another; names must differ in more than case and punctuation`
          : "only one advisor can be without a name",
      );
    }
    seen.add(slug);
    let toolName = [each.type === "phaseo:advisor" && "phaseo", "advisor", slug].filter(Boolean).join("_");
    while (clients.has(toolName)) toolName = `conferee_${toolName}`;
    return withDefaults(each, toolName, clients.size > 0);
  });
}

function withDefaults({ type, parameters, cache }: Declared, toolName: string, hasClientTools: boolean): Advisor {
  const native = type === NATIVE_ADVISOR;
  const defaults = DEFAULTS[native ? "native" : type ? "declared" : "route"];
  const { name, model, reasoning } = parameters;
  const forwards = parameters.forward_transcript ?? defaults.forwards;
  const caching = parameters.caching ?? (!type && hasClientTools && { ttl: undefined });
  const cap = parameters.max_completion_tokens ?? parameters.max_tokens;
  const properties = {
    ...(!native && {
      prompt: {
        type: "string",
        description: forwards
          ? "What you most want to know. Optional."
          : "Your question, with all the context that is needed to answer it.",
      },
    }),
    ...(!model && {
      model: { type: "string", description: "The model to ask. Leave it out unless you were told which." },
    }),
  };
  const schema = {
    type: "object",
    properties,
    ...(!forwards && { required: ["prompt"] }),
    additionalProperties: false,
  };
  return {
    type,
    name: name ?? undefined,
    tool: {
      kind: "function",
      name: toolName,
      description: toolDescription(name ?? undefined, forwards),
      schema,
      cache,
    },
    model: model ?? undefined,
    fallbacks: parameters.fallbacks ?? [],
    instructions: parameters.instructions || undefined,
    forwards,
    focused: !type && forwards && parameters.brief !== "full",
    maxUses: parameters.max_uses ?? defaults.maxUses,
    maxTokens: cap ?? defaults.maxTokens,
    capGrows: !type && !cap,
    thinking:
      reasoning?.effort || reasoning?.max_tokens
        ? { effort: reasoning.effort ?? undefined, budget: reasoning.max_tokens ?? undefined }
        : undefined,
    temperature: parameters.temperature ?? undefined,
    cache: caching ? { ttl: caching.ttl } : undefined,
    cachesAlways: Boolean(parameters.caching),
    redacts: parameters.redact !== false,
    streams: parameters.stream ?? false,
    toolServers: parameters.mcp_servers ?? [],
    maxToolCalls: parameters.max_tool_calls ?? DEFAULT_TOOL_CALLS,
  };
}

/** Every model that these advisors name, their fallbacks included. */
export const modelsNamedBy = (advisors: readonly Advisor[]): string[] =>
  advisors.flatMap(({ model, fallbacks }) => [model ?? [], fallbacks].flat());
