// What counts when two histories are compared. These hashes name stored records, so changing one loses those.

import { hash } from "node:crypto";
import { withoutVolatileLine } from "../clients/transcript/notes.ts";
import { isCall, type Message, type Part, textOf } from "../core/transcript.ts";
import { onceIfLasting } from "../reuse/lasting.ts";

const MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\\.?";
const DAY = "\\d\\d?(?:st|nd|rd|th)?";
const CLOCK = new RegExp(
  [
    "\\d\\d?:\\d\\d(?::\\d\\d(?:[.,]\\d{1,9})?)?(?:\\s?[AaPp][Mm]\\b)?",
    "\\b\\d{1,4}[-/.]\\d\\d?[-/.]\\d{1,4}",
    `\\b(?:${MONTH} ${DAY}|${DAY} ${MONTH})(?:,? \\d{4})?\\b`,
    "\\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?:day|sday|nesday|rsday|urday)?\\b",
    // Seconds or milliseconds since the epoch.
    "\\b[12]\\d{9}(?:\\d{3}|\\.\\d{1,9})?\\b",
  ].join("|"),
  "g",
);

export const hashOf = (text: string): string => hash("sha256", text, "base64url").slice(0, 32);

export const unspaced = (text: string): string => text.replace(/\s+/g, "");

/**
 * Stands for a system or user message, and depends on nothing else. Many programs put the time in their system prompt
 * anew on each request, so dates and times there don't count.
 */
export const digestOf = onceIfLasting(({ role, parts }: Message): string => {
  const content = parts.map(comparableContent).join("");
  return hashOf(role + (role === "system" ? content.replace(CLOCK, "") : content));
});

/** Clients rearrange a reply's white space and blocks, and drop its thinking, so none of those count. */
export const replyWords = (parts: readonly Part[]): string =>
  `\0${unspaced(textOf(parts))}\0${parts.filter(isCall).map(({ id, name }) => id + name)}`;

export function comparableContent(part: Part): string {
  if (part.kind === "text") return withoutVolatileLine(part.text).trim();
  // Results are the bulk of a history, and joining them to other text would copy them.
  if (part.kind === "result") return hashOf(part.content.map(comparableContent).join(""));
  if (part.kind === "image" || part.kind === "file") return "url" in part.source ? part.source.url : part.source.base64;
  // Audio and uploaded files differ only in fields that we don't read. Cache marks move from request to request.
  if (part.kind === "opaque") return JSON.stringify({ ...part.wire?.json, cache_control: undefined });
  return "";
}
