import type { AdvisorParameters, AdvisorType, Effort } from "./advisors.ts";
import type { JsonObject } from "./json.ts";
import type { CacheMark, Message, ToolName } from "./transcript.ts";
import type { WebSearchOptions } from "./web-search.ts";
import type { Wired } from "./wire.ts";

export type FunctionTool = Wired &
  ToolName & {
    readonly kind: "function";
    readonly description?: string;
    readonly schema?: JsonObject;
    readonly strict?: boolean;
    /** The grammar that a custom tool's input follows. */
    readonly grammar?: string;
    /** Hidden from the model until a reference or a search loads it. */
    readonly deferred?: boolean;
    /** Declared inside the history, so its own dialect doesn't list it again. */
    readonly inline?: boolean;
    readonly cache?: CacheMark;
  };

/** A tool that the provider defines, such as web search. */
type HostedTool = Wired & { readonly kind: "hosted"; readonly name: string; readonly search?: WebSearchOptions };

export type AdvisorTool = Wired & {
  readonly kind: "advisor";
  readonly type: AdvisorType;
  readonly parameters: AdvisorParameters;
  /** Fields that another gateway's tool takes, and that do nothing here. */
  readonly ignored?: readonly string[];
  readonly deferred?: boolean;
  readonly cache?: CacheMark;
};

export type Tool = FunctionTool | HostedTool | AdvisorTool;

export type ToolChoice = Wired &
  (
    | { readonly mode: "auto" | "none" | "required"; readonly allowed?: readonly string[] }
    | ({ readonly mode: "tool" } & ToolName)
  );

/** Structured output. Without a schema, any JSON object will do. */
export type Format = {
  readonly schema?: JsonObject;
  readonly name?: string;
  readonly description?: string;
  readonly strict?: boolean;
};

/** How hard to think, as a level, a number of tokens, or both. The effort `none` turns thinking off. */
export type Thinking = {
  readonly effort?: Effort;
  readonly budget?: number;
  /** The client left it to the model to decide when to think. */
  readonly adaptive?: boolean;
};

export type Headers = { readonly [name: string]: string | string[] | undefined };

/** A request to a model, in no dialect. */
export type ModelRequest = Wired & {
  readonly model: string;
  readonly messages: readonly Message[];
  readonly tools: readonly Tool[];
  readonly stream: boolean;
  readonly toolChoice?: ToolChoice;
  readonly parallelTools?: boolean;
  readonly maxTokens?: number;
  readonly temperature?: number;
  readonly topP?: number;
  readonly topK?: number;
  readonly stop?: readonly string[];
  readonly format?: Format;
  readonly thinking?: Thinking;
  /** Groups requests that share a prefix, for providers that route by it. */
  readonly cacheKey?: string;
  /** The client marked the prompt as a whole for caching. */
  readonly cache?: CacheMark;
  /** The conversation is likely to go on, so its prompt is worth caching even if the client marked nothing. */
  readonly cachePrompt?: boolean;
  /** Its images are only background, so a model that refuses them is asked without. */
  readonly imagesOptional?: boolean;
  /** How many of the latest replies another model wrote. This model's cached prompt ends before them. */
  readonly repliesByOthers?: number;
  /** The provider holds the earlier history, so a result's call may not be in `messages`. */
  readonly continues?: boolean;
  /** The client's headers that belong to its dialect. */
  readonly headers?: Readonly<Record<string, string>>;
  /** Fields in `wire` that another dialect can do without. */
  readonly droppableFields?: readonly string[];
  /** Fields in `wire` that change the answer's meaning, and that no other dialect can honour. */
  readonly requiredFields?: readonly string[];
};

export const isFunction = (tool: Tool): tool is FunctionTool => tool.kind === "function";
export const isAdvisor = (tool: Tool): tool is AdvisorTool => tool.kind === "advisor";
export const isWebSearch = (tool: Tool): tool is HostedTool & { readonly search: WebSearchOptions } =>
  tool.kind === "hosted" && tool.search !== undefined;

export const isForced = (choice: ToolChoice | undefined): boolean =>
  choice?.mode === "required" || choice?.mode === "tool";
