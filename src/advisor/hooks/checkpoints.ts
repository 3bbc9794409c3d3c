import type { Call } from "../../core/transcript.ts";
import type { HookContext, LoopHook, RoundReview } from "../../loop/hooks.ts";
import type { Moment } from "../checkpoints/checkpoint.ts";
import { canFire, dueCheckpoint } from "../checkpoints/index.ts";
import { TaskState } from "../checkpoints/task-state.ts";
import { consultationMark } from "../consultant.ts";
import { advisorCalled, newConsultationId } from "../consultation-request.ts";
import { ruleInForce } from "../handover/rules.ts";
import type { Advising } from "../resolve-advisors.ts";

/** Consults when a checkpoint is due, whether or not the executor would have asked. */
export function checkpointsHook({ advisors, checks, consultant }: Advising): LoopHook | undefined {
  if (!checks) return undefined;
  const { advisor, checkpoints } = checks;
  const taskOf = ({ transcript }: HookContext) =>
    new TaskState(transcript, (call) => advisorCalled(advisors, call) !== undefined);

  // The advisor's model doesn't review its own rounds, unless a program has a question of its own.
  const inForce = (task: TaskState) =>
    ruleInForce(task.messages) ? checkpoints.filter(({ trigger }) => trigger === "custom") : checkpoints;

  async function check(moment: Moment, context: HookContext, held?: readonly Call[]): Promise<RoundReview | undefined> {
    const task = taskOf(context);
    const due = dueCheckpoint(inForce(task), moment, task, held);
    if (!due) return undefined;
    const { question, calls } = due;
    const { trigger, name: checkpoint } = due.checkpoint;
    const request = { id: newConsultationId(), advisor, trigger, checkpoint, question, calls };
    const { status, verdict, advice } = (await consultant.consult(request, context)).record;
    // An executor that is stuck needs to hear something, whatever the verdict.
    const again = status === "ok" && (trigger === "stuck" || verdict !== "approve");
    return { message: { ...consultationMark(trigger, again ? advice : undefined), checkpoint, verdict }, again };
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
