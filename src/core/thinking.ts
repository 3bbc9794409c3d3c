import { EFFORTS, type Effort } from "./advisors.ts";
import type { Profile } from "./profile.ts";
import type { Thinking } from "./request.ts";

const BUDGETS: Record<Effort, number> = {
  none: 0,
  minimal: 1024,
  low: 2048,
  medium: 8192,
  high: 16_384,
  xhigh: 24_576,
  max: 32_768,
};

export const isEffort = (value: unknown): value is Effort => EFFORTS.includes(value as Effort);

export const budgetOf = ({ budget, effort = "medium" }: Thinking): number => budget ?? BUDGETS[effort];

function effortOf({ effort, budget }: Thinking): Effort {
  if (effort) return effort;
  if (budget === undefined) return "medium";
  return budget <= BUDGETS.low ? "low" : budget <= BUDGETS.medium ? "medium" : "high";
}

/** The level that the model takes which is closest to `wanted`. Asking for some thinking never turns it off. */
export function nearestEffort(
  wanted: Effort,
  { efforts = EFFORTS }: { efforts?: readonly Effort[] },
): Effort | undefined {
  const distance = (effort: Effort) => Math.abs(EFFORTS.indexOf(effort) - EFFORTS.indexOf(wanted));
  return efforts
    .filter((effort) => effort !== "none" || wanted === "none")
    .sort((a, b) => distance(a) - distance(b))[0];
}

/** The levels that a host turns into a budget, for a model that has no levels of its own. */
const HOST_LEVELS = { efforts: ["low", "medium", "high"] } as const;

export function effortFor(thinking: Thinking | undefined, profile: Profile): Effort | undefined {
  if (!thinking) return undefined;
  const wanted = effortOf(thinking);
  const onBudget = profile.thinking === "budget" && takesEffort(profile);
  return nearestEffort(wanted, profile) ?? (onBudget ? nearestEffort(wanted, HOST_LEVELS) : undefined);
}

export const MINIMUM_BUDGET = 1024;

/** A budget that leaves a quarter of the output cap for the answer, as far as the minimum allows. */
export const budgetWithin = (thinking: Thinking, maxTokens = Infinity): number =>
  Math.max(MINIMUM_BUDGET, Math.min(budgetOf(thinking), Math.floor(maxTokens * 0.75)));

/** Whether the model can be told how hard to think. */
export const takesEffort = ({ efforts }: Profile): boolean => efforts?.length !== 0;

export const canStopThinking = ({ efforts }: Profile): boolean => efforts?.includes("none") ?? true;

export const thinks = (thinking: Thinking | undefined, profile: Profile): boolean =>
  thinking && takesEffort(profile) ? effortFor(thinking, profile) !== "none" : profile.thinks_by_default === true;

/** On Messages, whether thinking is asked for as a number of tokens. */
export function takesBudget(thinking: Thinking, profile: Profile): boolean {
  if (profile.thinking === "either") return thinking.budget !== undefined;
  return profile.thinking ? profile.thinking === "budget" : !thinking.adaptive;
}
