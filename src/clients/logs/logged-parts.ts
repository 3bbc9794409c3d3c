// Content in the shape of Messages blocks, as a log or a hook event holds it.
import { isObject, type JsonObject, objectOf, stringOf } from "../../core/json.ts";
import { type Part, text } from "../../core/transcript.ts";

/** Only what an advisor is shown. Unlike a request, a log is never sent on, so nothing else is kept or checked. */
export function loggedParts(content: unknown): Part[] {
  if (typeof content === "string") return [text(content)];
  return Array.isArray(content) ? content.filter(isObject).flatMap(partOf) : [];
}

function partOf(block: JsonObject): Part | [] {
  switch (block.type) {
    case "text":
      return text(stringOf(block.text) ?? "");
    case "tool_use":
      return { kind: "call", id: `${block.id}`, name: `${block.name}`, arguments: JSON.stringify(block.input ?? {}) };
    case "tool_result": {
      const content = loggedParts(block.content);
      return { kind: "result", callId: `${block.tool_use_id}`, content, isError: block.is_error === true };
    }
    case "image": {
      const { media_type, data } = objectOf(block.source);
      return typeof data === "string" ? { kind: "image", source: { mediaType: `${media_type}`, base64: data } } : [];
    }
    default:
      return [];
  }
}
