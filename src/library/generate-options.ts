// The library's options for one turn, and the Chat Completions request that they stand for.
import * as z from "zod";
import type { AdvisorParameters, Effort } from "../core/advisors.ts";
import { anObject, check } from "../core/check.ts";
import { Fault, invalid } from "../core/fault.ts";
import type { JsonObject } from "../core/json.ts";
import type { ModelRequest } from "../core/request.ts";
import { chatClient } from "../dialects/chat/index.ts";

/** A message in the shape of OpenAI's Chat Completions. */
export type ChatMessage =
  | { readonly role: "system" | "user"; readonly content: string | readonly JsonObject[] }
  | { readonly role: "assistant"; readonly content: string | null; readonly tool_calls?: readonly JsonObject[] }
  | { readonly role: "tool"; readonly tool_call_id: string; readonly content: string };

export type GenerateOptions = {
  /** A route, or `provider/model`. */
  readonly model: string;
  readonly system?: string;
  /** The conversation so far. */
  readonly messages?: readonly ChatMessage[];
  /** A user message to add to it. */
  readonly prompt?: string;
  readonly advisors?: readonly AdvisorParameters[];
  /** Consult the first advisor before answering, whether or not the executor would. */
  readonly consult?: boolean;
  /** Tools that you run. Their calls come back in `toolCalls`. */
  readonly tools?: readonly {
    readonly name: string;
    readonly description?: string;
    readonly parameters?: JsonObject;
  }[];
  /** A JSON Schema that the text must follow. */
  readonly schema?: JsonObject;
  readonly maxTokens?: number;
  readonly temperature?: number;
  readonly effort?: Effort;
  /** Names the conversation for budgets and the ledger. */
  readonly conversation?: string;
  readonly signal?: AbortSignal;
};

const jsonSchema = anObject.refine(
  (schema) => !(schema instanceof z.ZodType),
  "expected a JSON Schema; z.toJSONSchema() makes one",
);

/** Strict, since a misspelt `advisors` would pass for none. What is inside each field is for the dialect to check. */
const optionsSchema = z
  .strictObject({
    model: z.string(),
    system: z.string(),
    messages: z.array(anObject),
    prompt: z.string(),
    advisors: z.array(anObject),
    consult: z.boolean(),
    tools: z.array(
      z.strictObject({ name: z.string(), description: z.string().optional(), parameters: jsonSchema.optional() }),
    ),
    schema: jsonSchema,
    maxTokens: z.int().positive(),
    temperature: z.number(),
    effort: z.string(),
    conversation: z.string(),
    signal: z.instanceof(AbortSignal),
  } satisfies Record<keyof GenerateOptions, z.ZodType>)
  .partial();

/** Throws a Fault that names the option. */
export function checkOptions(options: GenerateOptions): void {
  const { prompt, messages, consult, advisors } = check(optionsSchema, options, "options");
  if (prompt === undefined && !messages?.length) throw invalid("prompt", "give a prompt, messages, or both");
  if (consult && !advisors?.length) throw invalid("consult", "it needs an advisor in advisors");
}

/** Throws a Fault that names the option, and not its place in a request that the caller never saw. */
export function readOptions(options: GenerateOptions, stream: boolean): ModelRequest {
  try {
    return chatClient.readRequest(chatBody(options, stream), {});
  } catch (error) {
    if (!(error instanceof Fault) || !error.param) throw error;
    const param = optionAt(error.param, options);
    throw new Fault(
      error.code,
      error.message.replace(error.param, () => param),
      { param },
    );
  }
}

/** The option that `chatBody` puts at this path. */
const optionAt = (path: string, { system, advisors = [] }: GenerateOptions): string =>
  path
    .replace(/^tools\.(\d+)\.parameters/, "options.advisors.$1")
    .replace(/^tools\.(\d+)\.function/, (_, index) => `options.tools.${index - advisors.length}`)
    .replace(/^messages\.(\d+)/, (_, index) => `options.messages.${index - (system ? 1 : 0)}`);

function chatBody(options: GenerateOptions, stream: boolean): JsonObject {
  const { system, messages = [], prompt, advisors = [], tools = [], schema } = options;
  return {
    model: options.model,
    stream,
    messages: [
      ...(system ? [{ role: "system", content: system }] : []),
      ...messages,
      ...(prompt === undefined ? [] : [{ role: "user", content: prompt }]),
    ],
    tools: [
      ...advisors.map((parameters) => ({ type: "conferee:advisor", parameters })),
      ...tools.map((tool) => ({ type: "function", function: tool })),
    ],
    tool_choice: options.consult ? "conferee:advisor" : undefined,
    response_format: schema && { type: "json_schema", json_schema: { name: "output", schema } },
    max_tokens: options.maxTokens,
    temperature: options.temperature,
    reasoning_effort: options.effort,
  };
}
