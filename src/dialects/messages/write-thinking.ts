import { type JsonObject, objectOf } from "../../core/json.ts";
import type { Profile } from "../../core/profile.ts";
import type { Thinking } from "../../core/request.ts";
import { budgetOf, isEffort, nearestEffort, takesBudget } from "../../core/thinking.ts";

const MINIMUM_BUDGET = 1024;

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
    if (!carried) return profile.thinks_by_default && canStop(profile) ? { type: "disabled" } : undefined;
    return canStop(profile) ? { type: "disabled" } : undefined;
  }
  if (carried && !sent.type) return undefined;
  if (!takesBudget(thinking, profile)) return sent.type && sent.type !== "enabled" ? sent : { type: "adaptive" };
  if (sent.type === "enabled" && maxTokens === carried?.max_tokens) return sent;
  // The budget must stay under max_tokens, and should leave room for the answer.
  if (maxTokens <= MINIMUM_BUDGET) return undefined;
  const budget = Math.max(MINIMUM_BUDGET, Math.min(budgetOf(thinking), Math.floor(maxTokens * 0.75)));
  return { type: "enabled", budget_tokens: budget };
}

const canStop = (profile: Profile) => profile.efforts?.includes("none") ?? true;

/** `output_config.effort`, at the nearest level that the model takes. */
export function writeEffort(
  thinking: Thinking | undefined,
  profile: Profile,
  carried: JsonObject | undefined,
): unknown {
  const sent = objectOf(carried?.output_config).effort;
  if (carried) return isEffort(sent) ? nearestEffort(sent, profile) : sent;
  if (!thinking?.effort || takesBudget(thinking, profile)) return undefined;
  if (thinking.effort === "none" && canStop(profile)) return undefined;
  return nearestEffort(thinking.effort === "minimal" ? "low" : thinking.effort, profile);
}
