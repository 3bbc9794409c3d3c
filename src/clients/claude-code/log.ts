// Claude Code's log has a line for each block of a reply, and each of them repeats the reply's usage.

import { join } from "node:path";
import { isObject, type JsonObject, objectOf, stringOf } from "../../core/json.ts";
import { isResult, type Part, text, textOf } from "../../core/transcript.ts";
import { readUsage } from "../../dialects/messages/usage.ts";
import { loggedParts } from "../logs/logged-parts.ts";
import type { LineReader, LogEntry, SessionLog } from "../logs/session-log.ts";

/** Its other bookkeeping lines have a `sessionId` or a `uuid`. */
const BOOKKEEPING = /^(summary|file-history-[\w-]+|api-request[\w-]*)$/;

function replyEntries({ id, model, content, usage: reported }: JsonObject): LogEntry[] {
  // An error is logged as a reply of this model.
  if (model === "<synthetic>") return [];
  const [reply, usage] = [stringOf(id), readUsage(reported)];
  const said: LogEntry = { kind: "message", message: { role: "assistant", parts: loggedParts(content) }, reply };
  if (!reply || !usage) return [said];
  return [said, { kind: "usage", call: { id: reply, model: stringOf(model) ?? "unknown", usage }, reply }];
}

/** What it adds to the user's side that bears on the work, worded as it words that for its model. */
function attachedNote({ attachment, rendered }: JsonObject): string | undefined {
  const { type, content, prompt, commandMode = "prompt" } = objectOf(attachment);
  if (type === "instructions" || type === "nested_memory")
    return [rendered]
      .flat()
      .map((each) => stringOf(objectOf(each).content) ?? "")
      .join("");
  if (type === "hook_additional_context") return [content].flat().join("\n");
  if (type !== "queued_command" || commandMode !== "prompt") return undefined;
  const words = textOf(loggedParts(prompt), "\n");
  return `<system-reminder>\nThe user sent a new message while you were working:\n${words}</system-reminder>`;
}

const fromUser = (parts: readonly Part[]): LogEntry[] => [{ kind: "message", message: { role: "user", parts } }];

/** Its lines form a tree. Results fork it too, when calls are parallel. */
function userEntries({ parentUuid: from }: JsonObject, parts: readonly Part[]): LogEntry[] {
  const mayBranch = (from === null || typeof from === "string") && !parts.some(isResult);
  return mayBranch ? [{ kind: "branch", from }, ...fromUser(parts)] : fromUser(parts);
}

function entriesOf(line: JsonObject): LogEntry[] | undefined {
  const { type, subtype, message } = line;
  switch (type) {
    case "user":
      return isObject(message) ? userEntries(line, loggedParts(message.content)) : undefined;
    case "assistant":
      return isObject(message) ? replyEntries(message) : undefined;
    case "system":
      return subtype === "compact_boundary" ? [{ kind: "compaction", history: [] }] : [];
    case "attachment": {
      const note = attachedNote(line);
      if (!note) return [];
      return fromUser([
        text(/^<(advice|system-reminder)>/.test(note) ? note : `<system-reminder>\n${note}\n</system-reminder>`),
      ]);
    }
    default:
      return undefined;
  }
}

/** Bounds memory. Usage is told apart by its id, so totals stay right past it. */
const MOST_REMEMBERED = 50_000;

function reader(): LineReader {
  // A resumed session may write its earlier lines again.
  const seen = new Set<string>();
  return (line) => {
    const { type, uuid, sessionId } = line;
    if (typeof type !== "string") return undefined;
    const isBookkeeping = uuid !== undefined || sessionId !== undefined || BOOKKEEPING.test(type);
    let entries = entriesOf(line) ?? (isBookkeeping ? [] : undefined);
    if (entries?.length && typeof uuid === "string") {
      if (seen.has(uuid)) entries = entries.filter(({ kind }) => kind === "usage");
      if (seen.size >= MOST_REMEMBERED) seen.clear();
      seen.add(uuid);
    }
    return entries && { entries, session: stringOf(sessionId), isSubagent: line.isSidechain === true };
  };
}

export const log: SessionLog = {
  folders(env, home) {
    const usual = [join(home, ".claude"), join(env.XDG_CONFIG_HOME || join(home, ".config"), "claude")];
    return (env.CLAUDE_CONFIG_DIR ? [env.CLAUDE_CONFIG_DIR] : usual).map((folder) => join(folder, "projects"));
  },
  reader,
};
