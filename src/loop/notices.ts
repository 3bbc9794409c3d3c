import type { Outcome } from "../core/advisors.ts";
import type { ConsultationTrigger, Handover } from "../core/transcript.ts";
import type { ConsultationRecord } from "../ledger/records.ts";

type ConsultationNotice = {
  /** The consultation's id in the ledger. */
  readonly id: string;
  readonly trigger: ConsultationTrigger;
  /** The advisor's name, if it has one. */
  readonly name?: string;
  /** The client declared this advisor, and is shown this consultation in that tool's own way. */
  readonly declared: boolean;
};

/**
 * Something that a person may want to know of. Every consultation that starts also ends, unless the client leaves.
 * One that is refused only ends, with an error outcome and `record.dispatched` false.
 */
export type Notice =
  | (ConsultationNotice & { readonly type: "consultation_start"; readonly model: string })
  | (ConsultationNotice & {
      readonly type: "consultation_end";
      readonly outcome: Outcome;
      readonly record: ConsultationRecord;
    })
  /** `model` takes the next round. `hand_back` returns the task to the executor, early if it is `overBudget`. */
  | { readonly type: "handover"; readonly reason: Handover; readonly model: string; readonly overBudget?: boolean };
