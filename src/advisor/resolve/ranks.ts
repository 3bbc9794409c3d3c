import type { Target, Targets } from "../../providers/provider.ts";

/** Unknown ranks are not compared. */
export const outranks = (executor: Target, advisor: Target): boolean =>
  (executor.profile.rank ?? Infinity) < (advisor.profile.rank ?? -Infinity);

/** Whether Anthropic would take this pair, with whichever executor ends up answering. */
export const isNativePair = (executors: Targets, advisor: Target): boolean =>
  advisor.provider.nativeAdvisor === true &&
  advisor.profile.advises !== false &&
  executors.every(
    ({ provider, profile }) =>
      provider === advisor.provider && (advisor.profile.rank ?? Infinity) <= (profile.rank ?? -Infinity),
  );
