import { mintCallId } from "../../core/ids.ts";
import type { HookContext, LoopHook } from "../../loop/hooks.ts";
import { consultationMark } from "../consultation/consultant.ts";
import { advisorCalled, readAdvisorCall, requestWithoutPrompt } from "../consultation/consultation-request.ts";
import type { Advising } from "../resolve/resolve-advisors.ts";

/** Makes sure of the consultation that `tool_choice` names: by the executor's call if it can be had, else directly. */
export function forcedAdviceHook({ forced, consultant, uses, allows }: Advising): LoopHook | undefined {
  if (!forced) return undefined;
  const { advisor, byExecutor } = forced;

  async function consultDirectly(context: HookContext) {
    const request = requestWithoutPrompt(mintCallId(), advisor, "forced", context.transcript);
    const [finished] = await consultant.consultTogether(uses.admit([request]), context);
    return consultationMark("forced", finished?.outcome.status === "ok" ? finished.outcome.advice : undefined);
  }

  if (!byExecutor) return { beforeTurn: async (context) => [await consultDirectly(context)] };
  return {
    forcedCall: {
      tool: advisor.tool.name,
      metBy: (call) => advisorCalled([advisor], call) !== undefined && !readAdvisorCall(call, advisor, allows).refusal,
      otherwise: consultDirectly,
    },
  };
}
