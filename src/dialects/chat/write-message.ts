import { extend } from "../../core/extend.ts";
import { type JsonObject, objectOf } from "../../core/json.ts";
import type { Profile } from "../../core/profile.ts";
import {
  type Call,
  isCall,
  isMedia,
  isResult,
  isText,
  type Message,
  type Part,
  type Result,
  text,
  textOf,
} from "../../core/transcript.ts";
import { overlay, wireIn } from "../../core/wire.ts";
import { argumentsText, urlOf } from "../content.ts";
import { writeCacheMark } from "../openai.ts";

/** A part that is a message of its own here: a `tool` message, or the older `function` message. */
const isOwnMessage = (part: Part) => isResult(part) || wireIn("chat", part)?.json.role === "function";

export function writeMessage(message: Message, profile: Profile): JsonObject[] {
  const carried = wireIn("chat", message)?.json;
  if (message.role === "assistant") return [writeAssistant(message.parts, carried, profile)];
  const answers = message.parts.filter(isOwnMessage);
  const written = answers.map((part) => (isResult(part) ? writeResult(part, profile) : objectOf(part.wire?.json)));
  const attachments = answers.filter(isResult).flatMap(attachmentsOf);
  const content = attachments.concat(message.parts.filter((part) => !isOwnMessage(part)));
  if (!content.length) return written;
  // Separate texts from a user stay separate, so that one added later leaves the earlier ones as they were.
  const listed = Array.isArray(carried?.content) || (message.role === "user" && content.length > 1);
  const role = carried?.role ?? message.role;
  return [...written, overlay(carried, { role, content: writeContent(content, listed, "\n\n", profile) })];
}

/** A tool message holds only text, so its images and files follow in a user message. */
function attachmentsOf(result: Result): Part[] {
  const media = wireIn("chat", result) ? [] : result.content.filter(isMedia);
  return media.length ? [text(`Attached to the result of ${result.callId}:`), ...media] : [];
}

function writeResult(result: Result, profile: Profile): JsonObject {
  const carried = wireIn("chat", result)?.json;
  const inPlace = result.content.map((part) =>
    !carried && isMedia(part) ? text(`[${part.kind} attached below]`) : part,
  );
  const parts = inPlace.map((part) =>
    result.cache && !carried?.cache_control && part === inPlace.at(-1) ? extend(part, { cache: result.cache }) : part,
  );
  const content = writeContent(parts, Array.isArray(carried?.content), "\n", profile);
  return overlay(carried, { role: "tool", tool_call_id: result.callId, content });
}

function writeContent(parts: readonly Part[], listed: boolean, separator: string, profile: Profile) {
  const plain = parts.every((part) => isText(part) && !(part.cache && profile.cache_marks));
  if (plain && !listed) return textOf(parts, separator);
  return parts.map((part) => overlay(writePart(part), writeCacheMark(part.cache, profile) ?? {}));
}

function writePart(part: Part): JsonObject | undefined {
  const carried = wireIn("chat", part)?.json;
  if (carried) return carried;
  if (part.kind === "image") return { type: "image_url", image_url: { url: urlOf(part.source) } };
  if (part.kind === "file") {
    return { type: "file", file: { filename: part.filename ?? "document.pdf", file_data: urlOf(part.source) } };
  }
  return { type: "text", text: textOf([part]) };
}

/** Mistral's thinking is a part of `content`, and it takes it back nowhere else. */
const isThinkingPart = (part: Part) => wireIn("chat", part)?.json.type === "thinking";

function writeAssistant(parts: readonly Part[], carried: JsonObject | undefined, profile: Profile): JsonObject {
  const said = parts.filter((part) =>
    isText(part)
      ? !(part.refusal && carried?.refusal)
      : part.kind === "opaque" || isMedia(part) || isThinkingPart(part),
  );
  const calls = parts
    .filter(isCall)
    .map((call) => writeCall(call, call.form ? call.arguments : argumentsText(call.arguments)));
  const [first] = calls;
  if (first && profile.call_signature && !first.extra_content) {
    calls[0] = { ...first, extra_content: { google: { thought_signature: profile.call_signature } } };
  }
  // Servers take a null content only beside calls.
  const blank = first ? null : "";
  const nothing = carried?.role && !carried.content ? carried.content : blank;
  return overlay(carried, {
    role: "assistant",
    content: said.length ? writeContent(said, Array.isArray(carried?.content), "", profile) : nothing,
    ...(profile.replay_reasoning && first && { reasoning_content: carried?.reasoning_content ?? "" }),
    ...(!said.some(isThinkingPart) && writeReasoning(parts)),
    tool_calls: first && calls,
    consultations: undefined,
  });
}

/** Thinking goes in the field that it came in. */
export const reasoningField = (part: Part): string => String(wireIn("chat", part)?.json.field ?? "reasoning_content");

export function writeReasoning(parts: readonly Part[]): JsonObject | undefined {
  const thoughts = parts.filter((part) => part.kind === "reasoning").filter((part) => part.text);
  const [first] = thoughts;
  return first && { [reasoningField(first)]: thoughts.map((part) => part.text).join("\n\n") };
}

export function writeCall(call: Call, raw = call.arguments): JsonObject {
  const carried = wireIn("chat", call)?.json;
  const [type, field] = call.form === "custom" ? ["custom", "input"] : ["function", "arguments"];
  return overlay(carried, {
    id: call.id,
    type,
    [type]: { ...objectOf(carried?.[type]), name: call.name, [field]: raw },
  });
}
