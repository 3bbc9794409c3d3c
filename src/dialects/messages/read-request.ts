import * as z from "zod";
import { NATIVE_ADVISOR } from "../../core/advisors.ts";
import { anObject, check, textOrList } from "../../core/check.ts";
import { isObject, type JsonObject, objectOf } from "../../core/json.ts";
import type { Headers, ModelRequest, Thinking, Tool, ToolChoice } from "../../core/request.ts";
import { isEffort } from "../../core/thinking.ts";
import type { Message } from "../../core/transcript.ts";
import { onceIfLasting } from "../../reuse/lasting.ts";
import { gatewayAdvisorType, readGatewayAdvisor } from "../advisor-tool.ts";
import { readCacheMark, readContent, readEach, readType, unreadFields } from "../content.ts";
import { readNativeAdvisor } from "./advisor.ts";
import { readBlock, wired } from "./read-block.ts";
import { readSearchOptions } from "./web-search.ts";

const format = z.object({ schema: anObject }).nullish();

const request = z.object({
  model: z.string().min(1),
  messages: z.array(z.unknown()).min(1),
  max_tokens: z.int().nonnegative().nullish(),
  system: textOrList.nullish(),
  tools: z.array(z.unknown()).nullish(),
  tool_choice: z.union([z.string(), anObject], "expected an object").nullish(),
  stream: z.boolean().nullish(),
  temperature: z.number().nullish(),
  top_p: z.number().nullish(),
  top_k: z.int().nullish(),
  stop_sequences: z.array(z.string()).nullish(),
  thinking: z.object({ type: z.string(), budget_tokens: z.int().nullish() }).nullish(),
  output_config: z.object({ effort: z.string().nullish(), format }).nullish(),
  output_format: format,
});
const READ = new Set(Object.keys(request.shape));
const continuesThread = (thread: unknown) => objectOf(thread).type === "continue";
const REQUIRED_WHEN = {
  mcp_servers: (servers: unknown) => Array.isArray(servers) && servers.length > 0,
  thread: continuesThread,
  resumption: (resumption: unknown) => objectOf(resumption).token != null,
  compaction: () => true,
};

const message = z.object({ role: z.enum(["user", "assistant", "system"]), content: textOrList });
const functionTool = z.object({
  name: z.string().min(1),
  description: z.string().nullish(),
  input_schema: anObject,
  defer_loading: z.boolean().nullish(),
});
const choice = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["auto", "any", "none"]) }),
  z.object({ type: z.literal("tool"), name: z.string() }),
]);

const readMessageOnce = onceIfLasting(readMessage);
const readToolOnce = onceIfLasting(readTool);

export function readRequest(body: JsonObject, headers: Headers): ModelRequest {
  const fields = check(request, body);
  const system: Message[] = fields.system
    ? [{ role: "system", parts: readContent(fields.system, "system", readBlock) }]
    : [];
  const messages = system.concat(readEach(fields.messages, "messages", readMessageOnce));
  const single = objectOf(fields.tool_choice).disable_parallel_tool_use;
  return {
    model: fields.model,
    messages,
    tools: readEach(fields.tools ?? [], "tools", readToolOnce).concat(
      messages.filter(({ role }) => role === "system").flatMap(toolsAddedBy),
    ),
    stream: fields.stream ?? false,
    toolChoice: fields.tool_choice ? readChoice(fields.tool_choice) : undefined,
    parallelTools: typeof single === "boolean" ? !single : undefined,
    maxTokens: fields.max_tokens ?? undefined,
    temperature: fields.temperature ?? undefined,
    topP: fields.top_p ?? undefined,
    topK: fields.top_k ?? undefined,
    stop: fields.stop_sequences ?? undefined,
    format: fields.output_config?.format ?? fields.output_format ?? undefined,
    thinking: readThinking(fields),
    cache: readCacheMark(body),
    cachePrompt: isObject(body.cache_control),
    continues: continuesThread(body.thread),
    headers: ownHeaders(headers),
    ...unreadFields(body, READ, REQUIRED_WHEN),
    wire: wired(body),
  };
}

function readMessage(json: JsonObject, at: string): Message {
  const { role, content } = check(message, json, at);
  // A system message can change a setting and say nothing.
  const unread = role === "system" && Object.keys(json).length > 2;
  return {
    role,
    parts: readContent(content, `${at}.content`, readBlock),
    wire: wired(json),
    ...(unread && { unread }),
  };
}

function readTool(json: JsonObject, at: string): Tool {
  if (json.type === NATIVE_ADVISOR) return readNativeAdvisor(json, at);
  if (json.type != null && json.type !== "custom") {
    return (
      readGatewayAdvisor(json, at) ?? {
        kind: "hosted",
        name: readType(json, at),
        search: readSearchOptions(json),
        wire: wired(json),
      }
    );
  }
  const { name, description, input_schema, defer_loading } = check(functionTool, json, at);
  return {
    kind: "function",
    name,
    description: description ?? undefined,
    schema: input_schema,
    strict: json.strict === true || undefined,
    deferred: defer_loading ?? undefined,
    cache: readCacheMark(json),
    wire: wired(json),
  };
}

/** A system message can define a tool in place. */
function toolsAddedBy({ parts }: Message): Tool[] {
  return parts.flatMap((part) => {
    const { definition } = objectOf(part.wire?.json.tool);
    const tool = isObject(definition) ? readTool(definition, "tool_addition.tool.definition") : undefined;
    return tool?.kind === "function" ? [{ ...tool, inline: true }] : [];
  });
}

function readChoice(json: string | JsonObject): ToolChoice {
  const advisor = gatewayAdvisorType(typeof json === "string" ? json : json.type);
  if (advisor) return { mode: "tool", name: advisor };
  const chosen = check(choice, json, "tool_choice");
  const wire = wired(objectOf(json));
  if (chosen.type === "tool") return { mode: "tool", name: chosen.name, wire };
  return { mode: chosen.type === "any" ? "required" : chosen.type, wire };
}

function readThinking({ thinking, output_config }: z.infer<typeof request>): Thinking | undefined {
  const effort = isEffort(output_config?.effort) ? output_config.effort : undefined;
  if (thinking?.type === "disabled") return { effort: "none" };
  if (thinking?.type === "enabled") return { effort, budget: thinking.budget_tokens ?? undefined };
  return thinking || effort ? { effort, adaptive: true } : undefined;
}

function ownHeaders(headers: Headers): Record<string, string> {
  const own: Record<string, string> = {};
  for (const name of ["anthropic-version", "anthropic-beta"]) if (headers[name]) own[name] = String(headers[name]);
  return own;
}
