import { extend } from "../../core/extend.ts";
import type { Profile } from "../../core/profile.ts";
import type { ModelRequest } from "../../core/request.ts";
import { takesBudget, thinks } from "../../core/thinking.ts";
import type { FitOptions } from "../dialect.ts";
import { versionOf } from "./write-request.ts";
import { MINIMUM_BUDGET } from "./write-thinking.ts";

/** From this version on, no model takes sampling parameters. */
const NO_SAMPLING_VERSION = "2026-10-21";

export const thinksOnBudget = ({ thinking }: ModelRequest, profile: Profile): boolean =>
  thinking !== undefined && thinks(thinking, profile) && takesBudget(thinking, profile);

export function fitSettings(request: ModelRequest, { profile, translated, drop }: FitOptions): ModelRequest {
  const { maxTokens = Infinity } = request;
  const hasNoRoom = translated && maxTokens <= MINIMUM_BUDGET && thinksOnBudget(request, profile);
  if (hasNoRoom) drop("reasoning effort");
  const thinking = hasNoRoom ? undefined : request.thinking;
  // A model that we know nothing of is taken to be like Claude, which can't sample while it thinks.
  const isBusyThinking = translated && profile.sampling === undefined && thinks(thinking, profile);
  const samples = !isBusyThinking && versionOf(request) < NO_SAMPLING_VERSION;
  const kept = (name: string, value: number | undefined, allowed = true) => {
    if (samples && allowed) return value;
    if (value !== undefined) drop(name);
    return undefined;
  };
  const temperature = kept("temperature", request.temperature);
  return extend(request, {
    thinking,
    // The other dialects go up to 2, and allow `top_p` beside it.
    temperature: translated && temperature ? Math.min(temperature, 1) : temperature,
    topP: kept("top_p", request.topP, !translated || temperature === undefined),
    topK: kept("top_k", request.topK),
  });
}
