import type { Advisor } from "../advisor/advisor.ts";
import { handoverRules } from "../advisor/handover/rules.ts";
import type { RouteHandover } from "../advisor/hooks/handover.ts";
import type { Target, Targets } from "../providers/provider.ts";
import { ConfigFault, type Path, type RouteConfig } from "./config.ts";

type FirstAdvisor = Advisor & { readonly targets: Targets };

/** Undefined if the route has none. Throws a `ConfigFault` for one that could never happen. */
export function resolveHandover(
  { handover, checkpoints }: RouteConfig,
  executor: Target,
  advisor: FirstAdvisor | undefined,
  route: Path,
): RouteHandover | undefined {
  const rules = handoverRules(handover, checkpoints?.stuck);
  if (!rules) return undefined;
  const path = [...route, "handover"];
  if (!advisor) throw new ConfigFault(path, "the work goes to the first advisor's model, so add one under advisors");
  const [first, ...fallbacks] = advisor.targets;
  if (first.id === executor.id)
    throw new ConfigFault(path, "the first advisor needs another model than the executor's");
  if (!advisor.forwards)
    throw new ConfigFault(path, "the first advisor would read the whole conversation, but has forward_transcript off");
  if (rules.takesOver && !checkpoints?.stuck && !checkpoints?.done)
    throw new ConfigFault([...path, "take_over"], "it follows advice that failed, so set checkpoints.stuck or done");
  return { rules, strong: [withOwnSeals(first), ...fallbacks.map(withOwnSeals)] };
}

/** Signed thinking is bound to the prompt before it, and two models of one provider may not be sent the same prompt. */
const withOwnSeals = (target: Target): Target => ({ ...target, issuer: target.id });
