// Codex's log has a line for each item of the history, and reports usage in lines of their own.
import { join } from "node:path";
import { isObject, type JsonObject, objectOf, stringOf } from "../../core/json.ts";
import { type Message, type Part, said, text } from "../../core/transcript.ts";
import type { LineReader, LogEntry, SessionLog } from "../logs/session-log.ts";
import { LoggedUsage } from "./logged-usage.ts";

/** Only what an advisor is shown. Unlike a request, a log is never sent on, so nothing else is kept or checked. */
function partsIn(content: unknown): Part[] {
  if (typeof content === "string") return [text(content)];
  return (Array.isArray(content) ? content : []).filter(isObject).flatMap((part): Part | [] => {
    const [, mediaType, base64] = /^data:([^;,]+);base64,(.*)/s.exec(stringOf(part.image_url) ?? "") ?? [];
    if (mediaType && base64) return { kind: "image", source: { mediaType, base64 } };
    return typeof part.text === "string" ? text(part.text) : [];
  });
}

function messageOf(item: JsonObject): Message | undefined {
  const id = `${item.call_id}`;
  switch (item.type) {
    case "message": {
      const role = item.role === "user" || item.role === "assistant" ? item.role : "system";
      return { role, parts: partsIn(item.content) };
    }
    case "function_call":
    case "custom_tool_call": {
      const [name, namespace, input] = [`${item.name}`, stringOf(item.namespace), item.arguments ?? item.input];
      const form = item.type === "custom_tool_call" ? "custom" : undefined;
      return {
        role: "assistant",
        parts: [{ kind: "call", id, name, namespace, form, arguments: stringOf(input) ?? "" }],
      };
    }
    case "function_call_output":
    case "custom_tool_call_output":
      return { role: "user", parts: [{ kind: "result", callId: id, content: partsIn(item.output) }] };
    default:
      return undefined;
  }
}

/** OpenAI's own summaries are encrypted. This stands for one, in the words with which Codex opens the others. */
const SEALED_SUMMARY = "Another language model started to solve this problem. Its summary can't be shown.";

function historyAfter({ replacement_history: items, message }: JsonObject): Message[] {
  const summary = said("user", stringOf(message) || SEALED_SUMMARY);
  if (!Array.isArray(items)) return [summary];
  return items.filter(isObject).flatMap((item) => (item.type === "compaction" ? summary : (messageOf(item) ?? [])));
}

function exitIn({ item }: JsonObject): LogEntry[] {
  const { id, exit_code } = objectOf(item);
  return typeof exit_code === "number" ? [{ kind: "exit", callId: `${id}`, failed: exit_code !== 0 }] : [];
}

/** A fork, or an edit of an earlier message, starts a new log that only points to the old one. */
function baseIn({ history_base }: JsonObject): LogEntry[] {
  const { thread_id, end_byte_offset: bytes } = objectOf(history_base);
  return typeof bytes === "number" ? [{ kind: "base", nameEnd: `${thread_id}.jsonl`, bytes }] : [];
}

function reader(): LineReader {
  const usage = new LoggedUsage();
  let thread: JsonObject | undefined;

  function entriesOf({ type, metadata, ordinal }: JsonObject, payload: JsonObject): LogEntry[] {
    const call = usage.read(type, payload);
    // A forked subagent's log begins with a copy of its parent's.
    if (call) return Number(ordinal) < Number(thread?.subagent_history_start_ordinal) ? [] : [{ kind: "usage", call }];
    if (type === "session_meta" && !thread) {
      thread = payload;
      return baseIn(payload);
    }
    if (type === "compacted") return [{ kind: "compaction", history: historyAfter(payload) }];
    if (type === "event_msg") return exitIn(payload);
    // The summary for a compaction is no answer to the person.
    const message = type === "response_item" && !objectOf(metadata).compaction_output && messageOf(payload);
    return message ? [{ kind: "message", message }] : [];
  }

  return (line) => {
    if (typeof line.type !== "string" || !isObject(line.payload)) return undefined;
    const entries = entriesOf(line, line.payload);
    const { session_id, id, parent_thread_id, source } = thread ?? {};
    const isSubagent = Boolean(parent_thread_id ?? objectOf(source).subagent);
    return { entries, session: stringOf(session_id ?? parent_thread_id ?? id), isSubagent };
  };
}

export const log: SessionLog = {
  folders: (env, home) =>
    ["sessions", "archived_sessions"].map((name) => join(env.CODEX_HOME || join(home, ".codex"), name)),
  reader,
};
