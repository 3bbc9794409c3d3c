import type { JsonObject } from "../../core/json.ts";
import { toUsd } from "../../models/prices.ts";
import type { Mode } from "../modes.ts";
import type { Plan } from "../roles/plan.ts";
import type { Approval } from "./approval.ts";
import type { Review } from "./facts.ts";
import type { PlanProgress, PlanStatus, StepState } from "./progress.ts";
import type { RunState } from "./state.ts";
import type { RunStatus } from "./status.ts";

export type PlanRevision = {
  readonly revision: number;
  readonly status: PlanStatus;
  readonly plan: Plan;
  /** By step number. A step that nothing has touched is left out. */
  readonly steps: Readonly<Record<number, StepState>>;
};

/** A call that the caller is to run. It has passed the gate. */
export type CallerCall = {
  readonly id: string;
  readonly name: string;
  readonly arguments: JsonObject;
  /** Without a result by then, a person is asked whether to run it again. */
  readonly expires_at: string;
};

/** A run as the API, the library, the command line and the console show it. */
export type Run = {
  readonly id: string;
  readonly agent: string;
  readonly task: string;
  readonly metadata: JsonObject;
  readonly created_at: string;
  readonly status: RunStatus;
  readonly mode: Mode;
  /** The plan that awaits approval, or else the one in force, or else the latest. */
  readonly plan: Plan | null;
  /** Every plan, oldest first, with what became of it and how far it got. */
  readonly plans: readonly PlanRevision[];
  readonly questions: readonly string[];
  /** An answer that names it can't land on a later question. */
  readonly question_id: string | null;
  /** Every approval, oldest first. */
  readonly approvals: readonly Approval[];
  readonly pending_approval: Approval | null;
  readonly calls: readonly CallerCall[];
  readonly output: string | null;
  readonly review: Review | null;
  /** Why it is paused, was rejected, was cancelled, or failed. */
  readonly reason: string | null;
  /** When a paused run will try again. */
  readonly retry_at: string | null;
  /** The sum of the costs that are known. */
  readonly cost_usd: number;
  readonly cost_complete: boolean;
};

/** The revision behind `Run.plan`. */
export function shownRevision({ revisions, progress }: RunState): PlanProgress | undefined {
  const latest = revisions.at(-1);
  return latest?.status === "proposed" ? latest : (progress ?? latest);
}

function callsForCaller({ awaitedCall: call }: RunState): CallerCall[] {
  return call?.for_caller ? [{ ...call.for_caller, name: call.tool, arguments: call.arguments }] : [];
}

export const viewOf = (run: RunState): Run => ({
  id: run.id,
  agent: run.start.agent,
  task: run.start.task,
  metadata: run.start.metadata ?? {},
  created_at: run.start.at,
  status: run.status,
  mode: run.start.mode,
  plan: shownRevision(run)?.plan ?? null,
  plans: run.revisions.map(({ revision, status, plan, steps }) => ({ revision, status, plan, steps })),
  questions: (run.questionId && run.proposal?.plan.missing_information) || [],
  question_id: run.questionId ?? null,
  approvals: [...run.approvals.values()],
  pending_approval: run.pending ?? null,
  calls: callsForCaller(run),
  output: run.executor.output ?? null,
  review: run.review ?? null,
  reason: (run.ending ?? run.pause)?.reason ?? null,
  retry_at: run.pause?.retry_at ?? null,
  cost_usd: toUsd(run.cost),
  cost_complete: run.costIsComplete,
});
