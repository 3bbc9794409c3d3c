import { extend } from "../../core/extend.ts";
import type { JsonObject } from "../../core/json.ts";
import type { Profile } from "../../core/profile.ts";
import { type Call, isText, type Message, type Part, type Result, type Text, textOf } from "../../core/transcript.ts";
import { overlay, wireIn } from "../../core/wire.ts";
import { argumentsObject, argumentsText, urlOf } from "../content.ts";
import { writeCacheMark } from "../openai.ts";
import { BLANK_TEXT, isOwnItemId, spellingOf } from "./spelling.ts";

const isContent = (part: Part) =>
  part.kind === "text" || part.kind === "image" || part.kind === "file" || part.wire?.container !== undefined;

/** Whether `part` goes in the same message item as the part before it. Stored parts match by the item's id. */
export function sharesItem(part: Part, before: Part): boolean {
  const [item, last] = [wireIn("responses", part)?.container, wireIn("responses", before)?.container];
  return !(isText(part) && part.resumes) && (item === last || (item?.id !== undefined && item.id === last?.id));
}

export function writeItems(messages: readonly Message[], profile: Profile): JsonObject[] {
  const calls = new Map<string, Call>();
  const items: JsonObject[] = [];
  for (const message of messages) {
    let content: Part[] = [];
    const flush = () => {
      if (content.length) items.push(writeMessage(message, content, profile));
      content = [];
    };
    // OpenAI rejects reasoning that nothing follows.
    const end = message.parts.findLastIndex((part) => part.kind !== "reasoning") + 1;
    for (const part of message.parts.slice(0, end)) {
      const [first] = content;
      if (!isContent(part) || (first && message.role === "assistant" && !sharesItem(part, first))) flush();
      if (isContent(part)) content.push(part);
      else if (part.kind === "result") items.push(writeResult(part, calls.get(part.callId), profile));
      else if (part.kind === "call") {
        calls.set(part.id, part);
        items.push(writeCall(part, part.form ? part.arguments : argumentsText(part.arguments)));
      } else if (part.wire) items.push(part.wire.json);
    }
    flush();
  }
  return items.map((item) => (isOwnItemId(item.id) ? { ...item, id: undefined } : item));
}

function writeMessage(message: Message, parts: readonly Part[], profile: Profile): JsonObject {
  if (message.role === "assistant") {
    const item = wireIn("responses", parts[0])?.container;
    const content = typeof item?.content === "string" ? textOf(parts) : parts.map((part) => writeOutputPart(part));
    return extend(item ?? { type: "message", role: "assistant" }, { content });
  }
  const item = wireIn("responses", message)?.json;
  const content = writeInput(parts, typeof item?.content === "string" && parts.length === 1, profile);
  return extend(item ?? { type: "message", role: message.role === "system" ? "developer" : "user" }, { content });
}

export function writeOutputPart(part: Part, text = (part as Text).text): JsonObject | undefined {
  const carried = wireIn("responses", part)?.json;
  if (!isText(part)) return carried;
  return part.refusal ? { ...carried, type: "refusal", refusal: text } : extend(carried ?? BLANK_TEXT, { text });
}

function writeInput(parts: readonly Part[], asString: boolean, profile: Profile) {
  if (asString && parts.every((part) => isText(part) && !writeCacheMark(part.cache, profile)))
    return textOf(parts, "\n");
  return parts.map((part) => ({ ...writeInputPart(part), ...writeCacheMark(part.cache, profile) }));
}

function writeInputPart(part: Part): JsonObject | undefined {
  const carried = wireIn("responses", part)?.json;
  if (isText(part)) return { ...carried, type: "input_text", text: part.text };
  if (carried || (part.kind !== "image" && part.kind !== "file")) return carried;
  if (part.kind === "image") return { type: "input_image", image_url: urlOf(part.source), detail: "auto" };
  if ("url" in part.source) return { type: "input_file", file_url: part.source.url };
  return { type: "input_file", filename: part.filename ?? "document.pdf", file_data: urlOf(part.source) };
}

export function writeCall(call: Call, raw = call.arguments): JsonObject {
  const carried = wireIn("responses", call)?.json;
  const { call: type, field } = spellingOf(call.form);
  // A function that stood in for another form of tool has the wrong fields for it.
  const kept = carried?.type === type ? carried : undefined;
  if (call.form === "search") {
    return overlay(kept, { type, call_id: call.id, execution: "client", arguments: argumentsObject(raw) });
  }
  return overlay(kept, { type, call_id: call.id, name: call.name, namespace: call.namespace, [field]: raw });
}

function writeResult(result: Result, call: Call | undefined, profile: Profile): JsonObject {
  const carried = wireIn("responses", result)?.json;
  const type = spellingOf(call?.form).output;
  if (call?.form === "search") return { execution: "client", tools: [], ...carried, type, call_id: result.callId };
  const output = writeInput(result.content, !Array.isArray(carried?.output), profile);
  return overlay(carried, { type, call_id: result.callId, output });
}
