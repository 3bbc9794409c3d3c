import { extend } from "../../core/extend.ts";
import type { JsonObject } from "../../core/json.ts";
import type { Media, Part } from "../../core/transcript.ts";
import { overlay, wireIn } from "../../core/wire.ts";
import { argumentsObject, cacheControl } from "../content.ts";
import { writeAdvice, writeConsult } from "./advisor.ts";
import { DISPLAY_ONLY } from "./read-block.ts";

/** Undefined for a part that this dialect has no form for. */
export function writeBlock(part: Part): JsonObject | undefined {
  const carried = wireIn("messages", part)?.json;
  const fields = writeFields(part, carried);
  if (!fields) return undefined;
  const block = overlay(carried, fields);
  return part.cache || carried?.cache_control ? extend(block, { cache_control: cacheControl(part.cache) }) : block;
}

export const writeBlocks = (parts: readonly Part[]): JsonObject[] =>
  parts.map(writeBlock).filter((block) => block !== undefined);

/** Content is a string if it was read as one, or was never read, and is still one bare text. */
export function writeContent(parts: readonly Part[], carried: unknown): string | JsonObject[] {
  const [first] = parts;
  const bare = parts.length === 1 && first?.kind === "text" && !first.cache && !wireIn("messages", first);
  return bare && !Array.isArray(carried) ? first.text : writeBlocks(parts);
}

const AS_READ = {};

function writeFields(part: Part, carried: JsonObject | undefined): JsonObject | undefined {
  switch (part.kind) {
    case "text":
      return { type: "text", text: part.text };
    case "reasoning":
      return carried ? AS_READ : { type: "thinking", thinking: part.text, signature: DISPLAY_ONLY };
    case "image":
    case "file":
      return carried ? AS_READ : writeMedia(part);
    case "call":
      return { type: "tool_use", id: part.id, name: part.name, input: argumentsObject(part.arguments) };
    case "result":
      return {
        type: "tool_result",
        tool_use_id: part.callId,
        content: part.content.length
          ? writeContent(part.content, carried?.content)
          : emptyContentLike(carried?.content),
        is_error: part.isError,
      };
    case "reference":
      if (carried?.type === "tool_addition") return { tool: { type: "tool_reference", name: part.name } };
      return { type: "tool_reference", tool_name: part.name };
    case "consult":
      return carried ? AS_READ : writeConsult(part);
    case "advice":
      return carried ? AS_READ : writeAdvice(part);
    case "opaque":
      return carried && AS_READ;
  }
}

const emptyContentLike = (content: unknown) =>
  Array.isArray(content) ? [] : typeof content === "string" ? "" : undefined;

function writeMedia({ kind, source, filename }: Media): JsonObject {
  const named = kind === "image" ? { type: "image" } : { type: "document", title: filename };
  if ("url" in source) return { ...named, source: { type: "url", url: source.url } };
  if (source.mediaType.startsWith("text/")) {
    const data = Buffer.from(source.base64, "base64").toString();
    return { ...named, source: { type: "text", media_type: "text/plain", data } };
  }
  return { ...named, source: { type: "base64", media_type: source.mediaType, data: source.base64 } };
}
