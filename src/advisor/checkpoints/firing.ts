// What happens when a checkpoint is due, whether a gateway, an agent's hook or an estimate has found that.
import type { ConsultationRecord } from "../../ledger/records.ts";
import type { RoundReview } from "../../loop/hooks.ts";
import type { Advisor } from "../advisor.ts";
import { consultationMark } from "../consultation/consultant.ts";
import { type ConsultationRequest, newConsultationId } from "../consultation/consultation-request.ts";
import { ruleInForce } from "../handover/rules.ts";
import type { Checkpoint } from "./checkpoint.ts";
import type { DueCheckpoint } from "./index.ts";
import type { TaskState } from "./task-state.ts";

/** The advisor's model doesn't review its own rounds, unless a program has a question of its own. */
export const checkpointsInForce = (checkpoints: readonly Checkpoint[], task: TaskState): readonly Checkpoint[] =>
  ruleInForce(task.messages) ? checkpoints.filter(({ trigger }) => trigger === "custom") : checkpoints;

export const requestFor = ({ checkpoint, question, calls }: DueCheckpoint, advisor: Advisor): ConsultationRequest => ({
  id: newConsultationId(),
  advisor,
  trigger: checkpoint.trigger,
  checkpoint: checkpoint.name,
  question,
  calls,
});

/** The mark that a consultation leaves, with the advice if the executor is to read it. */
export function reviewOf(
  { status, verdict, advice }: Pick<ConsultationRecord, "status" | "verdict" | "advice">,
  { checkpoint: { trigger, name } }: DueCheckpoint,
): RoundReview {
  // An executor that is stuck needs to hear something, whatever the verdict.
  const again = status === "ok" && (trigger === "stuck" || verdict !== "approve");
  return { message: { ...consultationMark(trigger, again ? advice : undefined), checkpoint: name, verdict }, again };
}
