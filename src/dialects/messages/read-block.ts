import * as z from "zod";
import { anObject, check, textOrList } from "../../core/check.ts";
import { stringifyExact } from "../../core/exact-json.ts";
import { type JsonObject, objectOf } from "../../core/json.ts";
import { type Part, textOf } from "../../core/transcript.ts";
import { readCacheMark, readContent, readType } from "../content.ts";
import { readAdvice, readConsult } from "./advisor.ts";
import { showsForeignSearch } from "./web-search.ts";

/** Signs thinking that we show a client but that came from another dialect. It never goes upstream. */
export const DISPLAY_ONLY = "conferee-display-only";

const textBlock = z.object({ text: z.string() });
const thinkingBlock = z.object({ thinking: z.string() });
/** A client replays whatever JSON a model streamed as `input`, so that need not be an object. */
const toolUse = z.object({ id: z.string(), name: z.string(), input: z.unknown().optional() });
const toolResult = z.object({
  tool_use_id: z.string(),
  content: textOrList.nullish(),
  is_error: z.boolean().nullish(),
});
const toolReference = z.object({ tool_name: z.string() });
const sourced = z.object({ source: anObject, title: z.string().nullish() });
const base64Source = z.object({ media_type: z.string(), data: z.string() });
const urlSource = z.object({ url: z.string() });
const quotable = z.object({ content: textOrList.nullish(), data: z.string().optional() });

export const wired = (json: JsonObject) => ({ dialect: "messages", json }) as const;

export function readBlock(block: JsonObject, at: string): Part {
  if (block.signature === DISPLAY_ONLY) return readFields(block, at);
  if (showsForeignSearch(block)) return { kind: "opaque", label: String(block.type), text: "" };
  return Object.assign(readFields(block, at), {
    cache: readCacheMark(block),
    wire: wired(block),
  });
}

function readFields(block: JsonObject, at: string): Part {
  switch (block.type) {
    case "text":
      return { kind: "text", text: check(textBlock, block, at).text };
    case "thinking":
      return { kind: "reasoning", text: check(thinkingBlock, block, at).thinking };
    case "redacted_thinking":
      return { kind: "reasoning", text: "" };
    case "image":
      return readMedia("image", block, at);
    case "document":
      return readMedia("file", block, at);
    case "tool_use": {
      const { id, name, input } = check(toolUse, block, at);
      return { kind: "call", id, name, arguments: stringifyExact(input ?? {}) };
    }
    case "tool_result": {
      const { tool_use_id, content, is_error } = check(toolResult, block, at);
      const parts = readContent(content, `${at}.content`, readBlock);
      return { kind: "result", callId: tool_use_id, content: parts, isError: is_error ?? undefined };
    }
    case "tool_reference":
      return { kind: "reference", name: check(toolReference, block, at).tool_name };
    case "tool_addition": {
      const { type, name, definition } = objectOf(block.tool);
      if (type === "tool_reference" && typeof name === "string") return { kind: "reference", name };
      // A function defined here is among the request's tools too, so other dialects lose nothing with the block.
      return { kind: "opaque", label: "tool_addition", text: objectOf(definition).input_schema ? "" : undefined };
    }
    case "server_tool_use":
      return block.name === "advisor" ? readConsult(block, at) : { kind: "opaque", label: "server_tool_use" };
    case "advisor_tool_result":
      return readAdvice(block, at);
    case "search_result":
    case "compaction":
      return { kind: "opaque", label: block.type, text: quotedText(block, block, at) };
    default: {
      const type = readType(block, at);
      return { kind: "opaque", label: type, essential: type === "container_upload" || type.includes("audio") };
    }
  }
}

function readMedia(kind: "image" | "file", block: JsonObject, at: string): Part {
  const { source, title } = check(sourced, block, at);
  const filename = title ?? undefined;
  if (source.type === "url") return { kind, filename, source: check(urlSource, source, `${at}.source`) };
  if (source.type === "base64") {
    const { media_type, data } = check(base64Source, source, `${at}.source`);
    return { kind, filename, source: { mediaType: media_type, base64: data } };
  }
  if (source.type === "text" || source.type === "content") {
    return { kind: "opaque", label: "document", text: quotedText(block, source, `${at}.source`) };
  }
  return { kind: "opaque", label: `${block.type} stored with the provider`, essential: true };
}

/** The plain text of a block that other dialects have no form for, under its title and origin. */
function quotedText(block: JsonObject, holder: JsonObject, at: string): string {
  const { content, data } = check(quotable, holder, at);
  const body = data ?? textOf(readContent(content, `${at}.content`, readBlock), "\n");
  return [block.title, block.source, block.context, body].filter((line) => typeof line === "string").join("\n");
}
