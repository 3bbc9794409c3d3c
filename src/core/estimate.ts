import { streamedText } from "./events.ts";
import type { ModelRequest, Tool } from "./request.ts";
import { isMedia, type Message, type Part } from "./transcript.ts";

const CHARACTERS_PER_TOKEN = 3.3;
/** Brings a three-byte character (CJK) to 1.25 tokens. */
const TOKENS_PER_EXTRA_BYTE = 0.47;
/** Providers scale an image down to about this much. */
const IMAGE_TOKENS = 1600;
const FILE_BASE64_PER_TOKEN = 40;
const MESSAGE_TOKENS = 4;

/** A token count without a tokeniser. It errs high on prose, so that code and CJK text aren't undercounted. */
export const estimateText = (text: string): number =>
  Math.ceil(text.length / CHARACTERS_PER_TOKEN + (Buffer.byteLength(text) - text.length) * TOKENS_PER_EXTRA_BYTE);

function estimatePart(part: Part): number {
  if (part.kind === "result") return estimateParts(part.content);
  if (part.kind === "image") return IMAGE_TOKENS;
  if (part.kind === "file") {
    return IMAGE_TOKENS + ("base64" in part.source ? Math.ceil(part.source.base64.length / FILE_BASE64_PER_TOKEN) : 0);
  }
  return estimateText(part.kind === "opaque" ? (part.text ?? "") : streamedText(part));
}

export const estimateParts = (parts: readonly Part[]): number =>
  parts.reduce((sum, part) => sum + estimatePart(part), 0);

const estimateTool = (tool: Tool): number =>
  tool.kind === "function" ? estimateText(JSON.stringify([tool.name, tool.description, tool.schema])) : 0;

export const estimatePrompt = ({ messages, tools }: Pick<ModelRequest, "messages" | "tools">): number =>
  messages.reduce((sum, message) => sum + MESSAGE_TOKENS + estimateParts(message.parts), 0) +
  tools.reduce((sum, tool) => sum + estimateTool(tool), 0);

/** The characters in a history, found without reading any. */
export const lengthOf = (messages: readonly Message[]): number =>
  messages.reduce((sum, { parts }) => sum + lengthOfParts(parts), 0);

function lengthOfParts(parts: readonly Part[]): number {
  let length = 0;
  for (const part of parts) {
    if (part.kind === "result") length += lengthOfParts(part.content);
    else length += isMedia(part) && "base64" in part.source ? part.source.base64.length : streamedText(part).length;
  }
  return length;
}
