// What known agents say about a request outside its dialect.

import { digest } from "../core/ids.ts";
import { objectOf, parseJson } from "../core/json.ts";
import type { Headers, ModelRequest } from "../core/request.ts";
import { isText } from "../core/transcript.ts";
import { latestRequest } from "./task.ts";

/** Claude Code, Codex and opencode. */
const SESSION_HEADERS = ["x-claude-code-session-id", "session-id", "x-session-id"];

/** Claude Code leaves its tools declared when it compacts. Without its hint headers, only this wording tells. */
const COMPACTION = /^CRITICAL: Respond with TEXT ONLY/;

export function conversationOf(headers: Headers): string | undefined {
  const name = ["x-conferee-conversation", ...SESSION_HEADERS].map((header) => headers[header]).find(Boolean);
  if (name === undefined) return undefined;
  return /^[\x20-\x7e]{1,128}$/.test(String(name)) ? String(name) : digest(String(name));
}

/** A request that an agent makes for its own housekeeping, such as a title or a compaction. */
export function isSideRequest({ tools, messages }: ModelRequest, headers: Headers): boolean {
  const codexKind = objectOf(parseJson(String(headers["x-codex-turn-metadata"] ?? "{}"))).request_kind;
  if (codexKind !== undefined) return codexKind !== "turn";
  const claudeClass = headers["x-claude-code-request-class"];
  if (claudeClass !== undefined) return claudeClass === "compaction" || claudeClass === "auxiliary";
  // Other applications send `x-session-id` too, and their requests without tools are real questions.
  if (String(headers["user-agent"]).startsWith("opencode/")) return !tools.length;
  if (!headers["x-claude-code-session-id"]) return false;
  const sinceReply = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  return !tools.length || latestRequest(sinceReply).some((part) => isText(part) && COMPACTION.test(part.text));
}
