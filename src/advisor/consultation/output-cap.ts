// An output cap counts thinking too, so one that suits the advice can be used up before the advice begins.
import type { Profile } from "../../core/profile.ts";
import type { ModelRequest } from "../../core/request.ts";
import { budgetOf, takesEffort, thinks } from "../../core/thinking.ts";
import type { Advisor } from "../advisor.ts";

const USUAL_MAX_OUTPUT = 8192;
/** A second try gets this many times the first one's cap. */
const GROWTH = 4;

/** A cap that somebody set is kept. Our own default is for the advice, and a model that thinks gets room besides. */
export function outputCap({ maxTokens, capGrows, thinking }: Advisor, profile: Profile, window: number): number {
  const quarter = Math.floor(window / 4);
  if (maxTokens === undefined) return Math.min(profile.max_output ?? USUAL_MAX_OUTPUT, quarter);
  if (!capGrows || !thinks(thinking, profile)) return maxTokens;
  return Math.max(maxTokens, Math.min(maxTokens + budgetOf(thinking ?? {}), profile.max_output ?? Infinity, quarter));
}

/** The settings for asking again, after thinking took all of `cap`: less thinking and, if the cap is ours, more room. */
export function afterOverthinking(
  { capGrows, thinking }: Advisor,
  profile: Profile,
  cap: number,
  window: number,
): Pick<ModelRequest, "thinking"> & { readonly maxTokens: number } {
  const larger = Math.min(cap * GROWTH, profile.max_output ?? Infinity, Math.floor(window / 2));
  const canThinkLess = takesEffort(profile) && budgetOf(thinking ?? {}) > budgetOf({ effort: "low" });
  return { maxTokens: capGrows ? Math.max(cap, larger) : cap, thinking: canThinkLess ? { effort: "low" } : thinking };
}
