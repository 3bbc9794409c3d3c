import * as z from "zod";
import { anObject, check } from "../../core/check.ts";
import { type JsonObject, objectOf } from "../../core/json.ts";
import type { ModelRequest, Tool, ToolChoice } from "../../core/request.ts";
import { isEffort } from "../../core/thinking.ts";
import { onceIfLasting } from "../../reuse/lasting.ts";
import { gatewayAdvisorType, readGatewayAdvisor } from "../advisor-tool.ts";
import { readCacheMark, readEach, readType, unreadFields } from "../content.ts";
import { choiceMode, isOwnFormat, readFormat, readThinking } from "../openai.ts";
import { readMessage, wired } from "./read-message.ts";

const request = z.object({
  model: z.string().min(1),
  messages: z.array(z.unknown()).min(1),
  tools: z.array(z.unknown()).nullish(),
  tool_choice: z.union([z.string(), anObject], "expected a string or an object").nullish(),
  parallel_tool_calls: z.boolean().nullish(),
  stream: z.boolean().nullish(),
  stream_options: anObject.nullish(),
  max_tokens: z.int().positive().nullish(),
  max_completion_tokens: z.int().positive().nullish(),
  temperature: z.number().nullish(),
  top_p: z.number().nullish(),
  stop: z.union([z.string(), z.array(z.string())], "expected a string or an array of strings").nullish(),
  response_format: z.object({ type: z.string(), json_schema: anObject.nullish() }).nullish(),
  reasoning_effort: z.string().nullish(),
  reasoning: anObject.nullish(),
  thinking: z.unknown().optional(),
  prompt_cache_key: z.string().nullish(),
});
const READ = new Set(Object.keys(request.shape));
const REQUIRED_WHEN = {
  n: (count: unknown) => count !== 1,
  audio: () => true,
  modalities: (kinds: unknown) => [kinds].flat().some((kind) => kind !== "text"),
  functions: () => true,
};

const named = z.object({ name: z.string().min(1), description: z.string().nullish() });
const functionTool = z.object({
  function: named.extend({ parameters: anObject.nullish(), strict: z.boolean().nullish() }),
});
const customTool = z.object({ custom: named.extend({ format: anObject.nullish() }) });
const allowedTools = z.object({ mode: choiceMode, tools: z.array(anObject) });

const readMessageOnce = onceIfLasting(readMessage);
const readToolOnce = onceIfLasting(readTool);

export function readRequest(body: JsonObject): ModelRequest {
  const fields = check(request, body);
  // DeepSeek and Kimi turn thinking on and off with a field of their own.
  const { type, budget_tokens } = objectOf(fields.thinking);
  const effort = type === "disabled" ? "none" : (fields.reasoning_effort ?? fields.reasoning?.effort);
  const { droppableFields, requiredFields } = unreadFields(body, READ, REQUIRED_WHEN);
  if (effort && !isEffort(effort)) droppableFields.push("reasoning effort");
  if (isOwnFormat(fields.response_format)) requiredFields.push("response_format");
  return {
    model: fields.model,
    messages: readEach(fields.messages, "messages", readMessageOnce),
    tools: readEach(fields.tools ?? [], "tools", readToolOnce),
    stream: fields.stream ?? false,
    toolChoice: fields.tool_choice ? readChoice(fields.tool_choice) : undefined,
    parallelTools: fields.parallel_tool_calls ?? undefined,
    maxTokens: fields.max_completion_tokens ?? fields.max_tokens ?? undefined,
    temperature: fields.temperature ?? undefined,
    topP: fields.top_p ?? undefined,
    stop: typeof fields.stop === "string" ? [fields.stop] : (fields.stop ?? undefined),
    format: readFormat(fields.response_format?.type, fields.response_format?.json_schema ?? {}),
    thinking:
      readThinking(effort, fields.reasoning?.max_tokens ?? budget_tokens) ?? (type === "enabled" ? {} : undefined),
    cacheKey: fields.prompt_cache_key ?? undefined,
    droppableFields,
    requiredFields,
    wire: wired(body),
  };
}

function readTool(json: JsonObject, at: string): Tool {
  const wire = wired(json);
  // Mistral's SDK leaves out a function's type.
  if (json.type === "function" || (json.type == null && json.function)) {
    const { name, description, parameters, strict } = check(functionTool, json, at).function;
    const [schema, cache] = [parameters ?? undefined, readCacheMark(json)];
    return {
      kind: "function",
      name,
      description: description ?? undefined,
      schema,
      strict: strict ?? undefined,
      cache,
      wire,
    };
  }
  if (json.type === "custom") {
    const { name, description, format } = check(customTool, json, at).custom;
    const { definition } = objectOf(format?.grammar);
    const grammar = typeof definition === "string" ? definition : undefined;
    return { kind: "function", form: "custom", name, description: description ?? undefined, grammar, wire };
  }
  return readGatewayAdvisor(json, at) ?? { kind: "hosted", name: readType(json, at), wire };
}

const nameIn = (json: JsonObject, at: string): string => {
  const field = json.type === "custom" ? "custom" : "function";
  return check(named, json[field] ?? json, `${at}.${field}`).name;
};

function readChoice(json: string | JsonObject): ToolChoice {
  const advisor = gatewayAdvisorType(typeof json === "string" ? json : json.type);
  if (advisor) return { mode: "tool", name: advisor };
  // Mistral's word for it.
  if (json === "any") return { mode: "required" };
  if (typeof json === "string") return { mode: check(choiceMode, json, "tool_choice") };
  if (json.type !== "allowed_tools") {
    const form = json.type === "custom" ? "custom" : undefined;
    return { mode: "tool", name: nameIn(json, "tool_choice"), form, wire: wired(json) };
  }
  const at = "tool_choice.allowed_tools";
  const allowed = check(allowedTools, json.allowed_tools, at);
  return { mode: allowed.mode, allowed: readEach(allowed.tools, `${at}.tools`, nameIn), wire: wired(json) };
}
