import { NATIVE_ADVISOR } from "../core/advisors.ts";
import { invalid } from "../core/fault.ts";
import type { ModelRequest } from "../core/request.ts";
import { ADVISOR_BETA } from "../dialects/messages/advisor.ts";
import type { Target, Targets } from "../providers/provider.ts";
import type { Advisor } from "./advisor.ts";
import { isAdvisorBlock } from "./replay.ts";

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

/** What Anthropic would reject in a request's use of its advisor tool, and we reject only under `advisor.strict`. */
export function checkStrictly(request: ModelRequest, advisors: readonly Advisor[]): void {
  const declared = advisors.some((advisor) => advisor.type === NATIVE_ADVISOR);
  if (declared && !request.headers?.["anthropic-beta"]?.includes(ADVISOR_BETA)) {
    throw invalid("anthropic-beta", `the ${NATIVE_ADVISOR} tool needs the beta header ${ADVISOR_BETA}`);
  }
  const hasBlocks = request.messages.some(({ parts }) =>
    parts.some((part) => isAdvisorBlock(part) && part.type === NATIVE_ADVISOR),
  );
  if (hasBlocks && !advisors.some((advisor) => advisor.type))
    throw invalid("messages", "the history has advisor blocks, but tools has no advisor");
}
