import { type JsonObject, objectOf } from "../../core/json.ts";
import type { Profile } from "../../core/profile.ts";
import type { Thinking } from "../../core/request.ts";
import { budgetOf, canStopThinking, isEffort, nearestEffort, takesBudget } from "../../core/thinking.ts";

export const MINIMUM_BUDGET = 1024;

/** The `thinking` field in the form that the model takes. What the client sent is kept if it is that form. */
export function writeThinking(
  thinking: Thinking | undefined,
  maxTokens: number,
  profile: Profile,
  carried: JsonObject | undefined,
): unknown {
  if (!thinking) return undefined;
  const sent = objectOf(carried?.thinking);
  if (thinking.effort === "none") {
    if (!canStopThinking(profile) || !(carried || profile.thinks_by_default)) return undefined;
    return sent.type === "disabled" ? sent : { type: "disabled" };
  }
  if (carried && !sent.type) return undefined;
  const options = { ...sent, budget_tokens: undefined };
  if (!takesBudget(thinking, profile)) {
    const refused =
      sent.type === "enabled" || (sent.type === "between_tools" && profile.thinks_between_tools === false);
    return sent.type && !refused ? sent : { ...options, type: "adaptive" };
  }
  if (sent.type === "enabled" && maxTokens === carried?.max_tokens) return sent;
  // The budget must stay under max_tokens, and should leave room for the answer.
  if (maxTokens <= MINIMUM_BUDGET) return undefined;
  const budget = Math.max(MINIMUM_BUDGET, Math.min(budgetOf(thinking), Math.floor(maxTokens * 0.75)));
  return { ...options, type: "enabled", budget_tokens: budget };
}

/** `output_config.effort`, at the nearest level that the model takes. */
export function writeEffort(
  thinking: Thinking | undefined,
  profile: Profile,
  carried: JsonObject | undefined,
): unknown {
  const sent = objectOf(carried?.output_config).effort;
  if (carried) return isEffort(sent) ? nearestEffort(sent, profile) : sent;
  if (!thinking?.effort || takesBudget(thinking, profile)) return undefined;
  if (thinking.effort === "none" && canStopThinking(profile)) return undefined;
  return nearestEffort(thinking.effort === "minimal" ? "low" : thinking.effort, profile);
}
