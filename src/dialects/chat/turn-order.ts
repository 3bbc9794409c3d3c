import type { JsonObject } from "../../core/json.ts";
import type { Profile } from "../../core/profile.ts";

const AFTER_RESULT: JsonObject = { role: "assistant", content: "I have the result." };
const AFTER_USER: JsonObject = { role: "assistant", content: "Understood." };
const BEFORE_ASSISTANT: JsonObject = { role: "user", content: "Go on." };

/** Adds the turns that a strict chat template misses. Each depends only on what precedes it, so caches still hit. */
export function inTurnOrder(messages: JsonObject[], { user_after_result, alternating_roles }: Profile): JsonObject[] {
  if (user_after_result !== false && !alternating_roles) return messages;
  const ordered: JsonObject[] = [];
  /** Who last took a turn. Calls and their results are not turns. */
  let last = "assistant";
  for (const message of messages) {
    const { role, tool_calls } = message;
    if (role === "user") {
      if (ordered.at(-1)?.role === "tool" && (last === "user" || user_after_result === false))
        ordered.push(AFTER_RESULT);
      else if (alternating_roles && last === "user") ordered.push(AFTER_USER);
      last = role;
    } else if (role === "assistant" && !tool_calls) {
      if (alternating_roles && last === "assistant") ordered.push(BEFORE_ASSISTANT);
      last = role;
    }
    ordered.push(message);
  }
  return ordered;
}
