import { effectOf } from "../../clients/transcript/calls.ts";
import { globMatcher } from "../../core/globs.ts";
import type { Call } from "../../core/transcript.ts";
import type { Checkpoint } from "./checkpoint.ts";

/** Picks the calls whose tool matches a glob, other than those with which an agent writes down its plan. */
export function callMatcher(globs: readonly string[]): (call: Call) => boolean {
  const matches = globMatcher(globs);
  return (call) =>
    (matches(call.name) || (call.namespace !== undefined && matches(`${call.namespace}__${call.name}`))) &&
    effectOf(call) !== "plan";
}

/** Fires on a task's first call to one of these tools. */
export function beforeTools(globs: readonly string[]): Checkpoint {
  const isWatched = callMatcher(globs);
  return {
    trigger: "before_tools",
    moment: "before_calls",
    times: 1,
    looksBack: 0,
    due: (_task, calls) => (calls.some(isWatched) ? { calls } : undefined),
  };
}
