import type { Profile } from "../../core/profile.ts";
import type { ModelRequest } from "../../core/request.ts";
import { dialectFor } from "../prepare/dialect-for.ts";
import type { Target } from "../provider.ts";
import type { Quirk } from "./quirks.ts";
import type { AttemptPlan } from "./recover.ts";

/**
 * Remembers the recoveries that worked, to spare later requests the rejected try. A correction about a setting holds only
 * for requests like the one that was rejected, so one client's bad value takes nothing from another's good one.
 */
export class Corrections {
  readonly #known = new WeakMap<Target, Map<Quirk, { readonly when: string; readonly correction: Profile }>>();

  plan(request: ModelRequest, target: Target): AttemptPlan {
    const known = this.#known.get(target);
    if (!known) return { request, target };
    const profile = { ...target.profile };
    for (const [quirk, { when, correction }] of known) {
      if (when === circumstances(quirk, request, target)) Object.assign(profile, correction);
    }
    return { request, target: { ...target, profile } };
  }

  /** Takes the plan that got an answer from `target`. */
  keep({ request, learned }: AttemptPlan, target: Target): void {
    if (!learned) return;
    const known = this.#known.get(target) ?? new Map();
    for (const [quirk, correction] of learned) {
      if (!quirk.transient) known.set(quirk, { when: circumstances(quirk, request, target), correction });
    }
    this.#known.set(target, known);
  }
}

/** Whether a setting is taken can depend on the thinking and the tools beside it. */
function circumstances({ setting, suits }: Quirk, request: ModelRequest, target: Target): string {
  if (!setting) return suits?.(request) === false ? "unsuited" : "always";
  const translated = request.wire?.dialect !== dialectFor(target, request).name;
  return JSON.stringify([translated, setting(request), request.thinking, request.tools.length > 0]);
}
