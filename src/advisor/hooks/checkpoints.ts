import type { Call, Trigger } from "../../core/transcript.ts";
import type { HookContext, LoopHook, RoundReview } from "../../loop/hooks.ts";
import { Checkpoints } from "../checkpoints.ts";
import { consultationMark } from "../consultant.ts";
import { advisorCalled, newConsultationId } from "../consultation-request.ts";
import type { Advising } from "../resolve-advisors.ts";

/** Consults when a checkpoint is due, whether or not the executor would have asked. */
export function checkpointsHook({ advisors, checks, consultant }: Advising): LoopHook | undefined {
  if (!checks) return undefined;
  const { advisor, settings } = checks;
  const due = new Checkpoints(settings, (call) => advisorCalled(advisors, call) !== undefined);

  async function check(trigger: Trigger, context: HookContext, calls?: readonly Call[]): Promise<RoundReview> {
    const { record } = await consultant.consult({ id: newConsultationId(), advisor, trigger, calls }, context);
    const again = record.status === "ok" && (trigger === "stuck" || record.verdict !== "approve");
    return { message: consultationMark(trigger, again ? record.advice : undefined), again };
  }

  return {
    beforeTurn: async (context) => (due.isStuck(context.transcript) ? [(await check("stuck", context)).message] : []),
    holdsCalls: ({ transcript }) => due.watchesCalls(transcript),
    async review(calls, context) {
      const trigger = due.afterRound(calls, context.transcript);
      return trigger && check(trigger, context, calls);
    },
  };
}
