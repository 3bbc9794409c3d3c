import { isDeepStrictEqual } from "node:util";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { stringifyExact } from "../core/exact-json.ts";
import { isObject, parseJson } from "../core/json.ts";
import type { ToolOutput } from "../core/server-tool.ts";
import type { Media } from "../core/transcript.ts";

/** Providers take no other types, and Anthropic no larger image. */
const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp)$/;
const MAX_IMAGE_BASE64 = 5 * 2 ** 20;
const MAX_IMAGES = 4;

type Content = CallToolResult["content"][number];

function imageIn(part: Content): Media | undefined {
  const blob = part.type === "resource" && "blob" in part.resource ? part.resource : undefined;
  const [mediaType = "", base64] = part.type === "image" ? [part.mimeType, part.data] : [blob?.mimeType, blob?.blob];
  if (!base64 || !IMAGE_TYPE.test(mediaType) || base64.length > MAX_IMAGE_BASE64) return undefined;
  return { kind: "image", source: { mediaType, base64 } };
}

function textIn(part: Content): string {
  if (part.type === "text") return part.text;
  if (part.type === "resource_link") return part.uri;
  return part.type === "resource" && "text" in part.resource ? part.resource.text : `[${part.type} left out]`;
}

/** Most servers repeat their structured content as text. Python's wraps a plain result in an object of one field. */
function repeats(text: string, structured: unknown): boolean {
  const values = isObject(structured) ? Object.values(structured) : [];
  const forms = values.length === 1 ? [structured, values[0]] : [structured];
  const parsed = parseJson(text);
  return forms.some((form) => form === text || isDeepStrictEqual(form, parsed));
}

/** What a model is given of an MCP tool's result. */
export function toolOutputOf({ content, structuredContent, isError }: CallToolResult): ToolOutput {
  const texts: string[] = [];
  const images: Media[] = [];
  for (const part of content) {
    const image = images.length < MAX_IMAGES && imageIn(part);
    if (image) images.push(image);
    else texts.push(textIn(part));
  }
  if (structuredContent && !texts.some((text) => repeats(text, structuredContent)))
    texts.push(stringifyExact(structuredContent));
  return {
    text: texts.join("\n") || (images.length ? "[The result is an image.]" : ""),
    isError,
    ...(images.length > 0 && { images }),
  };
}
