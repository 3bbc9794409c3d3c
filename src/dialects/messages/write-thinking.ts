import { type JsonObject, objectOf } from "../../core/json.ts";
import type { Profile } from "../../core/profile.ts";
import type { ModelRequest, Thinking } from "../../core/request.ts";
import {
  budgetWithin,
  canStopThinking,
  isEffort,
  MINIMUM_BUDGET,
  nearestEffort,
  takesBudget,
} from "../../core/thinking.ts";

/** The `thinking` field in the form that the model takes. What the client sent is kept if it is that form. */
export function writeThinking(
  { thinking, wire }: ModelRequest,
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
  // Models that think only adaptively send empty thinking unless asked, and another dialect's client can't ask.
  if (wire && !carried && profile.thinking === "adaptive") return { type: "adaptive", display: "summarized" };
  if (!takesBudget(thinking, profile)) {
    const refused =
      sent.type === "enabled" || (sent.type === "between_tools" && profile.thinks_between_tools === false);
    return sent.type && !refused ? sent : { ...options, type: "adaptive" };
  }
  if (sent.type === "enabled" && maxTokens === carried?.max_tokens) return sent;
  // The budget must stay under max_tokens.
  if (maxTokens <= MINIMUM_BUDGET) return undefined;
  return { ...options, type: "enabled", budget_tokens: budgetWithin(thinking, maxTokens) };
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
