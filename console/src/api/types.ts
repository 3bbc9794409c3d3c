// The admin API's shapes. Only types cross from the gateway's sources; no code does.
export type { Key } from "../../../src/keys/keys.ts";
export type {
  ConsultationRecord,
  FailureRecord,
  IterationRecord,
  ListedTurn,
  TurnRecord,
} from "../../../src/ledger/records.ts";
export type { ArmFigures, Figures, TriggerFigures } from "../../../src/ledger/sums/figures.ts";
export type { UsageRow, UsageSummary as Summary } from "../../../src/ledger/sums/summary.ts";
export type { Actor } from "../../../src/runs/actor.ts";
export type { Plan, Step } from "../../../src/runs/roles/plan.ts";
export type { ApprovalDetails } from "../../../src/runs/runs.ts";
export type { Approval } from "../../../src/runs/state/approval.ts";
export type { Entry, Review } from "../../../src/runs/state/facts.ts";
export type { PlanRevision, Run } from "../../../src/runs/state/view.ts";
export type { GatewaySetup as Setup, RunJournal } from "../../../src/server/console/views.ts";

export type List<Item> = { readonly data: readonly Item[] };
