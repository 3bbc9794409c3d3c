import type { Call } from "../../core/transcript.ts";
import type { HookContext, LoopHook, RoundReview } from "../../loop/hooks.ts";
import type { Moment } from "../checkpoints/checkpoint.ts";
import { checkpointsInForce, requestFor, reviewOf } from "../checkpoints/firing.ts";
import { canFire, dueCheckpoint } from "../checkpoints/index.ts";
import { TaskState } from "../checkpoints/task-state.ts";
import { advisorCalled } from "../consultation/consultation-request.ts";
import type { Advising } from "../resolve/resolve-advisors.ts";

/** Consults when a checkpoint is due, whether or not the executor would have asked. */
export function checkpointsHook({ advisors, checks, consultant }: Advising): LoopHook | undefined {
  if (!checks) return undefined;
  const { advisor, checkpoints } = checks;
  const taskOf = ({ transcript }: HookContext) =>
    new TaskState(transcript, (call) => advisorCalled(advisors, call) !== undefined);

  async function check(moment: Moment, context: HookContext, held?: readonly Call[]): Promise<RoundReview | undefined> {
    const task = taskOf(context);
    const due = dueCheckpoint(checkpointsInForce(checkpoints, task), moment, task, held);
    if (!due) return undefined;
    return reviewOf((await consultant.consult(requestFor(due, advisor), context)).record, due);
  }

  return {
    async beforeRound(context) {
      const review = await check("before_round", context);
      return review ? [review.message] : [];
    },
    holdsCalls: (context) =>
      checkpoints.some((each) => each.moment === "before_calls" && canFire(each, taskOf(context))),
    review: (calls, context) => check(calls.length ? "before_calls" : "before_answer", context, calls),
  };
}
