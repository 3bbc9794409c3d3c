import * as z from "zod";
import { anObject, check, textOrList } from "../../core/check.ts";
import { stringifyExact } from "../../core/exact-json.ts";
import { isObject, type JsonObject, objectOf } from "../../core/json.ts";
import type { Call, Message, Part } from "../../core/transcript.ts";
import { readAdvisorResult } from "../advisor-tool.ts";
import { readCacheMark, readContent, readEach, readSource, readType } from "../content.ts";
import { readFile } from "../openai.ts";

/** Servers use either name for the model's thinking. */
export const REASONING_FIELDS = ["reasoning_content", "reasoning"] as const;

const message = z.object({
  role: z.enum(["system", "developer", "user", "assistant", "tool", "function"]),
  content: textOrList.nullish(),
});
const assistant = z.object({
  content: textOrList.nullish(),
  refusal: z.string().nullish(),
  tool_calls: z.array(z.unknown()).nullish(),
});
const toolMessage = z.object({ tool_call_id: z.string() });
const functionCall = z.object({
  id: z.string().nullish(),
  function: z.object({ name: z.string(), arguments: z.union([z.string(), anObject], "expected a string").nullish() }),
});
const customCall = z.object({ id: z.string(), custom: z.object({ name: z.string(), input: z.string().nullish() }) });
const textPart = z.object({ text: z.string() });
const refusalPart = z.object({ refusal: z.string() });
const imagePart = z.object({ image_url: z.union([z.object({ url: z.string() }), z.string()], "expected {url}") });
const filePart = z.object({ file: z.object({ file_data: z.string().nullish(), filename: z.string().nullish() }) });

export const wired = (json: JsonObject) => ({ dialect: "chat", json }) as const;

export function readMessage(json: JsonObject, at: string): Message {
  const { role, content } = check(message, json, at);
  const wire = wired(json);
  if (role === "assistant") {
    const unread = Boolean(json.function_call ?? json.audio);
    return { role, parts: readAssistant(json, at), wire, ...(unread && { unread }) };
  }
  if (role === "function")
    return { role: "user", parts: [{ kind: "opaque", label: "function message", essential: true, wire }] };
  const parts = readContent(content, `${at}.content`, readPart);
  if (role !== "tool") return { role: role === "user" ? role : "system", parts, wire };
  const callId = check(toolMessage, json, at).tool_call_id;
  return { role: "user", parts: [{ kind: "result", callId, content: parts, cache: readCacheMark(json), wire }] };
}

export function readAssistant(json: JsonObject, at: string): Part[] {
  const { content, refusal, tool_calls } = check(assistant, json, at);
  const parts: Part[] = [];
  for (const result of Array.isArray(json.consultations) ? json.consultations.filter(isObject) : []) {
    parts.push({ kind: "advice", type: "conferee:advisor", id: "", outcome: readAdvisorResult(result) });
  }
  const field = REASONING_FIELDS.find((name) => typeof json[name] === "string" && json[name]);
  if (field) parts.push({ kind: "reasoning", text: String(json[field]), wire: wired({ field }) });
  const said = content ? readContent(content, `${at}.content`, readPart) : [];
  const refused: Part[] = refusal ? [{ kind: "text", text: refusal, refusal: true }] : [];
  return parts.concat(said, refused, readEach(tool_calls ?? [], `${at}.tool_calls`, readCall));
}

export function readCall(sent: JsonObject, at: string): Call {
  // A few servers number their calls.
  const json = typeof sent.id === "number" ? { ...sent, id: String(sent.id) } : sent;
  if (json.type === "custom") {
    const { id, custom } = check(customCall, json, at);
    return { kind: "call", form: "custom", id, name: custom.name, arguments: custom.input ?? "", wire: wired(json) };
  }
  const { id, function: called } = check(functionCall, json, at);
  const raw = isObject(called.arguments) ? stringifyExact(called.arguments) : (called.arguments ?? "");
  return { kind: "call", id: id ?? "", name: called.name, arguments: raw, wire: wired(json) };
}

const readPart = (json: JsonObject, at: string): Part =>
  Object.assign(readFields(json, at), { cache: readCacheMark(json), wire: wired(json) });

function readFields(json: JsonObject, at: string): Part {
  switch (json.type) {
    case "text":
      return { kind: "text", text: check(textPart, json, at).text };
    case "refusal":
      return { kind: "text", text: check(refusalPart, json, at).refusal };
    case "image_url": {
      const { image_url } = check(imagePart, json, at);
      return { kind: "image", source: readSource(typeof image_url === "string" ? image_url : image_url.url) };
    }
    case "file": {
      const { file_data, filename } = check(filePart, json, at).file;
      if (file_data) return readFile(file_data, filename);
      return { kind: "opaque", label: "file stored with the provider", essential: true };
    }
    case "thinking":
      return { kind: "reasoning", text: deltaText(json.thinking) };
    default:
      return { kind: "opaque", label: readType(json, at), essential: true };
  }
}

/** The text in a string, or in a list of parts. */
export const deltaText = (content: unknown): string =>
  Array.isArray(content)
    ? content.map((part) => deltaText(objectOf(part).text)).join("")
    : typeof content === "string"
      ? content
      : "";
