import * as z from "zod";
import { check, textOrList } from "../../core/check.ts";
import { stringifyExact } from "../../core/exact-json.ts";
import { extend } from "../../core/extend.ts";
import { type JsonObject, objectOf, parseJson, stringOf } from "../../core/json.ts";
import { type Message, type Part, type Role, text } from "../../core/transcript.ts";
import { gatewayAdvisorType, readAdvisorResult } from "../advisor-tool.ts";
import { readContent, readSource, readType } from "../content.ts";
import { readFile } from "../openai.ts";
import { readSummary } from "./compaction.ts";
import { BLANK_TEXT, isOwnItemId, SEARCH_TOOL, wired } from "./spelling.ts";

const optionalText = z.string().nullish();
const message = z.object({ role: z.enum(["user", "assistant", "system", "developer"]), content: textOrList });
const identified = z.object({ call_id: z.string() });
const call = identified.extend({
  name: z.string(),
  namespace: optionalText,
  arguments: optionalText,
  input: optionalText,
});
const output = identified.extend({ output: textOrList });
const textPart = z.object({ text: z.string() });
const refusalPart = z.object({ refusal: z.string() });
const imagePart = z.object({ image_url: optionalText });
const filePart = z.object({ file_data: optionalText, file_url: optionalText, filename: optionalText });
const packedPart = z.union([
  textPart.extend({ type: z.enum(["input_text", "output_text", "text"]) }),
  z.object({ type: z.literal("input_image"), image_url: z.string().min(1) }),
  filePart.extend({ type: z.literal("input_file") }).refine((file) => file.file_data || file.file_url),
]);

/** An item as a message. Several assistant items are later joined into one, so each part keeps its item in `wire`. */
export function readItem(item: JsonObject, at: string): Message {
  const wire = wired(item);
  const one = (role: Role, part: Part): Message => ({ role, parts: [part] });
  const clientRuns = item.execution === "client";
  switch (item.type ?? "message") {
    case "message":
      return readMessage(item, at);
    case "reasoning":
      return one("assistant", {
        kind: "reasoning",
        text: reasoningText(item),
        wire: isOwnItemId(item.id) ? undefined : wire,
      });
    case "function_call":
    case "custom_tool_call": {
      const { call_id: id, name, namespace, ...fields } = check(call, item, at);
      const form = item.type === "custom_tool_call" ? "custom" : undefined;
      const raw = (form ? fields.input : fields.arguments) ?? "";
      return one("assistant", {
        kind: "call",
        id,
        name,
        namespace: namespace ?? undefined,
        form,
        arguments: raw,
        wire,
      });
    }
    case "function_call_output":
    case "custom_tool_call_output": {
      const fields = check(output, item, at);
      const content = readContent(unpacked(fields.output), `${at}.output`, (part, at) => readPart(part, item, at));
      return one("user", { kind: "result", callId: fields.call_id, content, wire });
    }
    case clientRuns && "tool_search_call": {
      const [id, raw] = [check(identified, item, at).call_id, stringifyExact(item.arguments ?? {})];
      return one("assistant", { kind: "call", id, name: SEARCH_TOOL, form: "search", arguments: raw, wire });
    }
    case clientRuns && "tool_search_output": {
      const names = namesIn(item.tools);
      const found = text(names.length ? `These tools are now available: ${names.join(", ")}` : "No tools were found.");
      return one("user", { kind: "result", callId: check(identified, item, at).call_id, content: [found], wire });
    }
    case "additional_tools":
      return one("system", { kind: "opaque", label: "additional_tools", text: "", wire });
    default: {
      const type = readType(item, at);
      const summary = readSummary(item);
      if (summary) return one("user", summary);
      const advisor = gatewayAdvisorType(type);
      if (advisor) return one("assistant", { kind: "advice", type: advisor, id: "", outcome: readAdvisorResult(item) });
      const role = /_(output|response)$/.test(type) && item.execution !== "server" ? "user" : "assistant";
      return one(role, { kind: "opaque", label: type, essential: /^(compaction|item_reference)$/.test(type), wire });
    }
  }
}

const namesIn = (tools: unknown): string[] =>
  [tools ?? []]
    .flat()
    .map(objectOf)
    .flatMap((tool) => (tool.tools ? namesIn(tool.tools) : (stringOf(tool.name) ?? [])));

function readMessage(item: JsonObject, at: string): Message {
  const { role, content } = check(message, item, at);
  const parts = readContent(content, `${at}.content`, (part, at) => readPart(part, item, at));
  if (role !== "assistant") return { role: role === "user" ? role : "system", parts, wire: wired(item) };
  return { role, parts: parts.map((part) => (part.wire ? part : extend(part, { wire: wired(BLANK_TEXT, item) }))) };
}

function reasoningText({ summary, content }: JsonObject): string {
  const textsIn = (list: unknown) =>
    Array.isArray(list) ? list.map((part) => stringOf(objectOf(part).text) ?? "") : [];
  return textsIn(summary).join("\n\n") || textsIn(content).join("");
}

/** Some clients serialise a list of parts into a string, which would send an image's base64 to the model as text. */
function unpacked(output: string | readonly unknown[]): string | readonly unknown[] {
  if (typeof output !== "string" || !/^\s*[[{]/.test(output) || !/"input_(image|file)"/.test(output)) return output;
  const parts = [parseJson(output)].flat();
  return parts.every((part) => packedPart.safeParse(part).success) ? parts : output;
}

export const readPart = (json: JsonObject, item: JsonObject, at: string): Part =>
  Object.assign(readFields(json, at), { wire: wired(json, item) });

function readFields(json: JsonObject, at: string): Part {
  const type = readType(json, at);
  const stored = { kind: "opaque", label: `${type} stored with the provider`, essential: true } as const;
  switch (type) {
    case "input_text":
    case "output_text":
    case "text":
      return { kind: "text", text: check(textPart, json, at).text };
    case "refusal":
      return { kind: "text", text: check(refusalPart, json, at).refusal, refusal: true };
    case "input_image": {
      const { image_url } = check(imagePart, json, at);
      return image_url ? { kind: "image", source: readSource(image_url) } : stored;
    }
    case "input_file": {
      const { file_data, file_url, filename } = check(filePart, json, at);
      if (file_data) return readFile(file_data, filename);
      return file_url ? { kind: "file", source: { url: file_url }, filename: filename ?? undefined } : stored;
    }
    default:
      return { kind: "opaque", label: type, essential: true };
  }
}
