import { estimateParts, estimatePrompt } from "../../core/estimate.ts";
import { resultOf } from "../../core/transcript.ts";
import type { LoopHook, ServerTools } from "../../loop/hooks.ts";

const NO_ROOM = "The budget has no room to show you this. Give your advice now, and say what you could not check.";

/**
 * Runs an advisor's tools while there is money for it. Each round resends the brief and every result so far, so a few
 * lookups can cost many times the brief. `affords` is given the next round's prompt in tokens.
 */
export function lookupsHook(tools: ServerTools, affords: (promptTokens: number) => Promise<boolean>): LoopHook {
  let isSpent = false;
  return {
    amendRequest: async (round) => (isSpent ? { ...round, toolChoice: { mode: "none" } } : round),
    tools: {
      owns: tools.owns,
      async run(calls, context) {
        const results = await tools.run(calls, context);
        isSpent = !(await affords(
          estimatePrompt({ tools: [], messages: context.transcript }) + estimateParts(results),
        ));
        return isSpent ? calls.map(({ id }) => resultOf(id, NO_ROOM, true)) : results;
      },
    },
  };
}
