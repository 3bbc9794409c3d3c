import * as z from "zod";
import { anObject, check, textOrList } from "../../core/check.ts";
import { type JsonObject, objectOf } from "../../core/json.ts";
import type { ModelRequest, Tool } from "../../core/request.ts";
import { isEffort } from "../../core/thinking.ts";
import { type Message, type Part, said } from "../../core/transcript.ts";
import { onceIfLasting } from "../../reuse/lasting.ts";
import { readEach, unreadFields } from "../content.ts";
import { isOwnFormat, readFormat, readThinking } from "../openai.ts";
import { readItem } from "./read-item.ts";
import { wired } from "./spelling.ts";
import { readChoice, readTools } from "./tools.ts";

const request = z.object({
  model: z.string().min(1),
  input: textOrList,
  instructions: z.string().nullish(),
  tools: z.array(z.unknown()).nullish(),
  tool_choice: z.union([z.string(), anObject], "expected a string or an object").nullish(),
  parallel_tool_calls: z.boolean().nullish(),
  stream: z.boolean().nullish(),
  max_output_tokens: z.int().positive().nullish(),
  temperature: z.number().nullish(),
  top_p: z.number().nullish(),
  text: z.object({ format: anObject.nullish(), verbosity: z.string().nullish() }).nullish(),
  reasoning: z.object({ effort: z.string().nullish() }).nullish(),
  prompt_cache_key: z.string().nullish(),
  store: z.boolean().nullish(),
  include: z.array(z.string()).nullish(),
  previous_response_id: z.string().nullish(),
  background: z.literal(false, "background responses are not supported; stream the response instead").nullish(),
});
const READ = new Set(Object.keys(request.shape));
const REQUIRED_WHEN = { conversation: () => true, prompt: () => true };

const readItemOnce = onceIfLasting(readItem);

export function readRequest(body: JsonObject): ModelRequest {
  const fields = check(request, body);
  const { input, instructions } = fields;
  const items = typeof input === "string" ? [said("user", input)] : readEach(input, "input", readItemOnce);
  const format = fields.text?.format ?? {};
  const { droppableFields, requiredFields } = unreadFields(body, READ, REQUIRED_WHEN);
  const effort = fields.reasoning?.effort;
  if (effort && !isEffort(effort)) droppableFields.push("reasoning effort");
  if (fields.text?.verbosity) droppableFields.push("text.verbosity");
  if (isOwnFormat(fields.text?.format)) requiredFields.push("text.format");
  return {
    model: fields.model,
    messages: (instructions ? [said("system", instructions)] : []).concat(joinReplies(items)),
    tools: readTools(fields.tools ?? [], "tools").concat(typeof input === "string" ? [] : toolsIn(input)),
    stream: fields.stream ?? false,
    toolChoice: fields.tool_choice ? readChoice(fields.tool_choice) : undefined,
    parallelTools: fields.parallel_tool_calls ?? undefined,
    maxTokens: fields.max_output_tokens ?? undefined,
    temperature: fields.temperature ?? undefined,
    topP: fields.top_p ?? undefined,
    format: readFormat(format.type, format),
    thinking: readThinking(effort),
    cacheKey: fields.prompt_cache_key ?? undefined,
    continues: body.conversation != null,
    droppableFields,
    requiredFields,
    wire: wired(body),
  };
}

/** The assistant's items in a row are one reply. */
function joinReplies(items: readonly Message[]): Message[] {
  const messages: Message[] = [];
  let reply: Part[] | undefined;
  for (const item of items) {
    if (item.role !== "assistant") {
      messages.push(item);
      reply = undefined;
    } else if (reply) {
      for (const part of item.parts) reply.push(part);
    } else {
      reply = [...item.parts];
      messages.push({ role: "assistant", parts: reply, wire: wired({}) });
    }
  }
  return messages;
}

/** Tools can also be declared by input items. */
function toolsIn(input: readonly unknown[]): Tool[] {
  const declared: Tool[] = [];
  input.forEach((item, index) => {
    const { type, tools } = objectOf(item);
    if ((type !== "additional_tools" && type !== "tool_search_output") || !Array.isArray(tools)) return;
    for (const tool of readTools(tools, `input.${index}.tools`))
      if (tool.kind === "function") declared.push({ ...tool, inline: true });
  });
  return declared;
}
