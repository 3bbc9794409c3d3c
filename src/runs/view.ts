import { toUsd } from "../models/prices.ts";
import type { Review } from "./facts.ts";
import type { Mode } from "./modes.ts";
import type { Plan } from "./plan.ts";
import type { Approval, RunState, Status } from "./state.ts";

/** A run as every way in shows it. */
export type Run = {
  readonly id: string;
  readonly agent: string;
  readonly task: string;
  readonly created_at: string;
  readonly status: Status;
  readonly mode: Mode;
  /** The latest revision, whether or not it has taken force. */
  readonly plan: Plan | null;
  readonly questions: readonly string[];
  readonly approvals: readonly Approval[];
  readonly output: string | null;
  readonly review: Review | null;
  /** Why it was rejected, was cancelled, or failed. */
  readonly reason: string | null;
  /** The sum of the costs that are known. */
  readonly cost_usd: number;
  readonly cost_complete: boolean;
};

export const viewOf = (run: RunState): Run => ({
  id: run.id,
  agent: run.start.agent,
  task: run.start.task,
  created_at: run.start.at,
  status: run.status,
  mode: run.start.mode,
  plan: run.revisions.at(-1)?.plan ?? null,
  questions: (run.status === "needs_input" && run.proposal?.plan.missing_information) || [],
  approvals: [...run.approvals.values()],
  output: run.output ?? null,
  review: run.review ?? null,
  reason: run.ending?.reason ?? null,
  cost_usd: toUsd(run.cost),
  cost_complete: run.costIsComplete,
});

export const isPaused = (status: string): boolean => status === "needs_input" || status === "needs_approval";
export const isWorking = (status: string): boolean => status === "planning" || status === "running";
