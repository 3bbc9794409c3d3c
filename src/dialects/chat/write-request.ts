import { isObject, type JsonObject, objectOf } from "../../core/json.ts";
import type { Profile } from "../../core/profile.ts";
import {
  type Format,
  isFunction,
  isWebSearch,
  type ModelRequest,
  type Tool,
  type ToolChoice,
} from "../../core/request.ts";
import { budgetWithin, effortFor, isEffort } from "../../core/thinking.ts";
import type { Message } from "../../core/transcript.ts";
import { overlay, wireIn } from "../../core/wire.ts";
import { onceWhileSame } from "../../reuse/lasting.ts";
import { mergeNeighbours } from "../content.ts";
import type { UpstreamRequest } from "../dialect.ts";
import { writeSchemaFormat } from "../openai.ts";
import { inTurnOrder } from "./turn-order.ts";
import { writeSearchTool } from "./web-search.ts";
import { writeMessage } from "./write-message.ts";

export function writeRequest(request: ModelRequest, profile: Profile): UpstreamRequest {
  const carried = wireIn("chat", request)?.json;
  const hasTools = request.tools.length > 0;
  // OpenRouter runs its search itself, so that is no call to force.
  const hasChoice = carried ? hasTools : request.tools.some(isFunction);
  const capField = carried?.max_completion_tokens ? "max_completion_tokens" : "max_tokens";
  const body = overlay(carried, {
    model: request.model,
    tools: hasTools ? request.tools.map(writeTool) : undefined,
    tool_choice: hasChoice && request.toolChoice ? writeChoice(request.toolChoice) : undefined,
    parallel_tool_calls: hasTools ? request.parallelTools : undefined,
    messages: writeMessages(request, profile),
    stream: request.stream || carried?.stream,
    stream_options: request.stream ? { ...objectOf(carried?.stream_options), include_usage: true } : undefined,
    ...(profile.max_tokens_field && { max_tokens: undefined, max_completion_tokens: undefined }),
    [profile.max_tokens_field ?? capField]: request.maxTokens,
    temperature: request.temperature,
    top_p: request.topP,
    stop: carried && profile.stop_sequences !== false ? carried.stop : request.stop,
    response_format: writeFormat(request.format, carried),
    ...writeThinking(request, profile, carried),
    prompt_cache_key: request.cacheKey,
  });
  return { body, headers: {} };
}

/** OpenRouter's `reasoning` object, a `thinking` object, and a level that we don't know are passed on as they came. */
function writeThinking(
  { thinking, maxTokens }: ModelRequest,
  profile: Profile,
  carried: JsonObject | undefined,
): JsonObject {
  const effort = effortFor(thinking, profile);
  if (effort === "none" && profile.thinking_switch)
    return { thinking: { type: "disabled" }, reasoning_effort: undefined };
  const sent = carried?.reasoning_effort;
  const asSent = isObject(carried?.reasoning) || isObject(carried?.thinking) || (sent && !isEffort(sent));
  if (asSent) return { reasoning_effort: sent };
  if (!thinking || !profile.reasoning_object || profile.thinking !== "budget" || !effort)
    return { reasoning_effort: effort };
  const reasoning = thinking.budget ? { max_tokens: budgetWithin(thinking, maxTokens) } : { effort };
  return { reasoning, reasoning_effort: undefined };
}

function writeMessages({ messages, tools }: ModelRequest, profile: Profile): JsonObject[] {
  const model = [profile, profile.replay_reasoning === true && tools.length > 0] as const;
  const written: JsonObject[] = [];
  for (const message of mergeNeighbours(messages, "chat"))
    for (const json of writeFitted(message, model)) written.push(json);
  return inTurnOrder(written, profile);
}

const writeFitted = onceWhileSame((message: Message, [profile, replaysReasoning]: readonly [Profile, boolean]) =>
  writeMessage(message, profile).map((json) => {
    if (json.role === "developer" && profile.developer_role === false) return { ...json, role: "system" };
    const lacksReasoning = replaysReasoning && json.role === "assistant" && json.reasoning_content == null;
    return lacksReasoning ? { ...json, reasoning_content: "" } : json;
  }),
);

function writeTool(tool: Tool): JsonObject | undefined {
  const carried = wireIn("chat", tool)?.json;
  if (isWebSearch(tool)) return writeSearchTool(tool.search);
  if (tool.kind !== "function") return carried;
  if (tool.form) return { ...carried, custom: { ...objectOf(carried?.custom), name: tool.name } };
  const fields = { name: tool.name, description: tool.description, parameters: tool.schema, strict: tool.strict };
  return overlay(carried, { type: "function", function: overlay(carried && objectOf(carried.function), fields) });
}

function writeChoice(choice: ToolChoice): unknown {
  if (choice.mode !== "tool") return wireIn("chat", choice)?.json ?? choice.mode;
  const type = choice.form ? "custom" : "function";
  return { type, [type]: { name: choice.name } };
}

function writeFormat(format: Format | undefined, carried: JsonObject | undefined): unknown {
  const lostSchema = objectOf(carried?.response_format).type === "json_schema" && !format?.schema;
  if (carried && !lostSchema) return carried.response_format;
  if (!format) return undefined;
  return format.schema ? { type: "json_schema", json_schema: writeSchemaFormat(format) } : { type: "json_object" };
}
