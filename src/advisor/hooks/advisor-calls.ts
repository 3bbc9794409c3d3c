import { advisorResult, NATIVE_ADVISOR, outcomeText } from "../../core/advisors.ts";
import { type Result, resultOf } from "../../core/transcript.ts";
import type { HookContext, LoopHook } from "../../loop/hooks.ts";
import type { Advisor } from "../advisor.ts";
import type { FinishedConsultation } from "../consultation/consultant.ts";
import {
  advisorCalled,
  type ConsultationRequest,
  readAdvisorCall,
  requestWithoutPrompt,
} from "../consultation/consultation-request.ts";
import type { Advising } from "../resolve/resolve-advisors.ts";

/** Answers the executor's calls to its advisors, beginning with any that the history left unanswered. */
export function advisorCallsHook({ advisors, pending, consultant, uses, allows }: Advising): LoopHook {
  const answer = async (requests: readonly ConsultationRequest[], context: HookContext) =>
    (await consultant.consultTogether(uses.admit(requests), context)).map(toolResult);
  return {
    async beforeTurn(context) {
      if (!pending) return [];
      const requests = pending.ids.map((id) => ({
        ...requestWithoutPrompt(id, pending.advisor, "executor", context.transcript),
        resumed: true,
      }));
      return [{ role: "user", parts: await answer(requests, context) }];
    },
    // A client that sees consultations gets its own calls after them.
    holdsCalls: () => advisors.some((advisor) => advisor.type),
    tools: {
      owns: (tool) => advisorCalled(advisors, tool) !== undefined,
      run: (calls, context) =>
        answer(
          calls.map((call) => readAdvisorCall(call, advisorCalled(advisors, call) as Advisor, allows)),
          context,
        ),
    },
  };
}

function toolResult({ callId = "", advisor: { type, name }, outcome }: FinishedConsultation): Result {
  const said = type === NATIVE_ADVISOR ? outcomeText(outcome) : JSON.stringify(advisorResult(outcome, name));
  return resultOf(callId, said, outcome.status === "error" || undefined);
}
