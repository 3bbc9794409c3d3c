import { type JsonObject, objectOf } from "../../core/json.ts";
import type { Profile } from "../../core/profile.ts";
import type { ModelRequest, Tool } from "../../core/request.ts";
import { isAdvisorBlock, type Message, partsOf, preambleLength, said, text } from "../../core/transcript.ts";
import { overlay, wireIn } from "../../core/wire.ts";
import { onceIfLasting } from "../../reuse/lasting.ts";
import { cacheControl, mergeNeighbours } from "../content.ts";
import type { UpstreamRequest } from "../dialect.ts";
import { objectSchema } from "../schemas.ts";
import { ADVISOR_BETA } from "./advisor.ts";
import { betasIn } from "./betas.ts";
import { writeSearchTool } from "./web-search.ts";
import { writeContent } from "./write-block.ts";
import { writeEffort, writeThinking } from "./write-thinking.ts";

const DEFAULT_VERSION = "2023-06-01";
/** `max_tokens` is required here and optional in the other dialects. */
const DEFAULT_MAX_TOKENS = 8192;

export const versionOf = ({ headers }: ModelRequest): string => headers?.["anthropic-version"] ?? DEFAULT_VERSION;

export function writeRequest(request: ModelRequest, profile: Profile): UpstreamRequest {
  const carried = wireIn("messages", request)?.json;
  const preamble = preambleLength(request.messages);
  const system = partsOf(request.messages.slice(0, preamble));
  if (request.format && !request.format.schema) system.push(text("Reply with one JSON object and nothing else."));
  const tools = request.tools.filter((tool) => !(tool.kind === "function" && tool.inline)).map(writeTool);
  const maxTokens = request.maxTokens ?? profile.max_output ?? DEFAULT_MAX_TOKENS;
  const body = overlay(carried, {
    model: request.model,
    max_tokens: maxTokens,
    system: system.length ? writeContent(system, carried?.system) : undefined,
    tools: tools.length ? tools : carried?.tools && tools,
    tool_choice: request.tools.length ? writeChoice(request) : undefined,
    messages: writeMessages(request.messages.slice(preamble)),
    stream: request.stream || carried?.stream,
    stop_sequences: request.stop,
    thinking: writeThinking(request, maxTokens, profile, carried),
    output_config: writeOutputConfig(request, profile, carried),
    temperature: request.temperature,
    top_p: request.topP,
    top_k: request.topK,
  });
  return { body, headers: writeHeaders(request) };
}

function writeHeaders({ headers, tools, messages }: ModelRequest): Record<string, string> {
  const { "anthropic-beta": sent = "", "anthropic-version": version = DEFAULT_VERSION } = headers ?? {};
  const native =
    tools.some((tool) => tool.kind === "advisor") || messages.some(({ parts }) => parts.some(isAdvisorBlock));
  // A provider without the advisor tool may reject its beta.
  const kept = betasIn(sent)
    .filter((beta) => beta !== ADVISOR_BETA)
    .concat(native ? ADVISOR_BETA : []);
  return { "anthropic-version": version, ...(kept.length > 0 && { "anthropic-beta": kept.join(",") }) };
}

/** The conversation must open with the user, and a last assistant message would be taken as a prefill. */
function writeMessages(messages: readonly Message[]): JsonObject[] {
  const merged = mergeNeighbours(messages, "messages");
  const isTranslatedReply = (message?: Message) => message?.role === "assistant" && !wireIn("messages", message);
  if (!merged.length || isTranslatedReply(merged[0])) merged.unshift(said("user", "Begin."));
  if (isTranslatedReply(merged.at(-1))) merged.push(said("user", "Continue."));
  return merged.map((message) => writeMessageOnce(message));
}

const writeMessageOnce = onceIfLasting((message: Message): JsonObject => {
  const carried = wireIn("messages", message)?.json;
  return overlay(carried, { role: message.role, content: writeContent(message.parts, carried?.content) });
});

function writeTool(tool: Tool): JsonObject | undefined {
  const carried = wireIn("messages", tool)?.json;
  if (tool.kind === "hosted") return carried ?? (tool.search && writeSearchTool(tool.search));
  if (tool.kind === "advisor") return overlay(carried, { model: tool.parameters.model, defer_loading: tool.deferred });
  return overlay(carried, {
    name: tool.name,
    description: tool.description,
    input_schema: carried && tool.schema ? tool.schema : objectSchema(tool.schema),
    defer_loading: tool.deferred,
    cache_control: cacheControl(tool.cache),
  });
}

function writeChoice({ toolChoice, parallelTools }: ModelRequest): JsonObject | undefined {
  if (!toolChoice && parallelTools !== false) return undefined;
  const carried = wireIn("messages", toolChoice)?.json;
  const mode = toolChoice?.mode ?? "auto";
  return overlay(carried, {
    type: mode === "required" ? "any" : mode,
    name: toolChoice?.mode === "tool" ? toolChoice.name : undefined,
    disable_parallel_tool_use: (parallelTools === false && mode !== "none") || carried?.disable_parallel_tool_use,
  });
}

function writeOutputConfig({ thinking, format }: ModelRequest, profile: Profile, carried: JsonObject | undefined) {
  const effort = writeEffort(thinking, profile, carried);
  const config = carried
    ? overlay(objectOf(carried.output_config), { effort })
    : { effort, format: format?.schema && { type: "json_schema", schema: format.schema } };
  return Object.values(config).some((value) => value !== undefined) ? config : undefined;
}
