import { type JsonObject, objectOf } from "../../core/json.ts";
import type { Profile } from "../../core/profile.ts";
import { type Format, isWebSearch, type ModelRequest } from "../../core/request.ts";
import { effortFor, takesEffort } from "../../core/thinking.ts";
import { isText, type Message, partsOf, textOf } from "../../core/transcript.ts";
import { overlay, wireIn } from "../../core/wire.ts";
import type { UpstreamRequest } from "../dialect.ts";
import { writeSchemaFormat } from "../openai.ts";
import { writeChoice, writeTools } from "./tools.ts";
import { SEARCH_SOURCES } from "./web-search.ts";
import { writeItems } from "./write-item.ts";

const MINIMUM_OUTPUT_TOKENS = 16;

export function writeRequest(request: ModelRequest, profile: Profile): UpstreamRequest {
  const carried = wireIn("responses", request)?.json;
  const isInstruction = (message: Message) =>
    message.role === "system" && !wireIn("responses", message) && message.parts.every(isText);
  const start = request.messages.findIndex((message) => !isInstruction(message));
  const instructions = partsOf(request.messages.slice(0, Math.max(start, 0)));
  const input = request.messages.slice(Math.max(start, 0));
  const tools = writeTools(request.tools);
  const hasTools = request.tools.length > 0;
  const body = overlay(carried ?? statelessFields(request, profile), {
    model: request.model,
    instructions: instructions.length ? textOf(instructions, "\n\n") : undefined,
    tools: tools.length ? tools : carried?.tools && tools,
    tool_choice: hasTools && request.toolChoice ? writeChoice(request.toolChoice) : undefined,
    parallel_tool_calls: hasTools || carried ? request.parallelTools : undefined,
    input: typeof carried?.input === "string" && input.length === 1 ? carried.input : writeItems(input, profile),
    stream: request.stream || carried?.stream,
    max_output_tokens: request.maxTokens === undefined ? undefined : Math.max(request.maxTokens, MINIMUM_OUTPUT_TOKENS),
    temperature: request.temperature,
    top_p: request.topP,
    text: carried ? carried.text : request.format && { format: writeFormat(request.format) },
    reasoning: writeReasoning(request, profile, carried),
    prompt_cache_key: request.cacheKey,
    previous_response_id: undefined,
  });
  return { body, headers: {} };
}

/** A client of another dialect expects nothing to be stored, so reasoning has to come back with the reply. */
function statelessFields({ tools }: ModelRequest, profile: Profile): JsonObject {
  const include = takesEffort(profile) ? ["reasoning.encrypted_content"] : [];
  if (tools.some(isWebSearch)) include.push(SEARCH_SOURCES);
  return { store: false, include: include.length ? include : undefined };
}

function writeReasoning({ thinking }: ModelRequest, profile: Profile, carried: JsonObject | undefined): unknown {
  if (!takesEffort(profile)) return undefined;
  const effort = effortFor(thinking, profile);
  const summarises = profile.reasoning_summaries !== false;
  if (!carried) return effort && { effort, summary: summarises && effort !== "none" ? "auto" : undefined };
  const sent = carried.reasoning && !summarises ? { ...carried.reasoning, summary: undefined } : carried.reasoning;
  return effort ? { ...objectOf(sent), effort } : sent;
}

const writeFormat = (format: Format): JsonObject =>
  format.schema ? { type: "json_schema", ...writeSchemaFormat(format) } : { type: "json_object" };
