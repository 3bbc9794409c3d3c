// What known agents say about a request outside its dialect.
import { latestRequest } from "../advisor/task.ts";
import { digest } from "../core/ids.ts";
import { objectOf, parseJson } from "../core/json.ts";
import type { Headers, ModelRequest } from "../core/request.ts";
import { textOf } from "../core/transcript.ts";

/** Claude Code, Codex and opencode. */
const SESSION_HEADERS = ["x-claude-code-session-id", "session-id", "x-session-id"];

/** How Claude Code asks for the summary that replaces a long history. It leaves its tools declared. */
const COMPACTION = /^(CRITICAL: Respond with TEXT ONLY|Your task is to create a detailed summary of)/m;

export function conversationOf(headers: Headers): string | undefined {
  const name = ["x-conferee-conversation", ...SESSION_HEADERS].map((header) => headers[header]).find(Boolean);
  if (name === undefined) return undefined;
  return /^[\x20-\x7e]{1,128}$/.test(String(name)) ? String(name) : digest(String(name));
}

/** A request that an agent makes for its own housekeeping, such as a title or a compaction. */
export function isSideRequest(request: ModelRequest, headers: Headers): boolean {
  if (!SESSION_HEADERS.some((header) => headers[header])) return false;
  const kind = objectOf(parseJson(String(headers["x-codex-turn-metadata"] ?? "{}"))).request_kind;
  if (kind !== undefined) return kind !== "turn";
  return !request.tools.length || COMPACTION.test(textOf(latestRequest(request.messages.slice(-2)), "\n"));
}
