import { isConsultation } from "../core/usage.ts";
import { toNanos } from "../models/prices.ts";
import { MEASURES, type Measures } from "../store/tables.ts";
import type { TurnRecord } from "./records.ts";

export const noMeasures = (): Measures => ({ ...ZEROS });
const ZEROS = Object.fromEntries(MEASURES.map((measure) => [measure, 0])) as Measures;

/** Adds a turn to running sums. `sumsFor` gives the sums that a model's share of it belongs in. */
export function measure(turn: TurnRecord, sumsFor: (model: string) => Measures): void {
  const own = sumsFor(turn.executor);
  const dispatched = turn.consultations.filter((consultation) => consultation.dispatched);
  own.turns += 1;
  own.failed_turns += Number(turn.status === "error");
  own.consulted_turns += Number(dispatched.length > 0);
  own.incomplete_costs += Number(!turn.cost_complete);
  if (turn.advisor_only_cost_usd !== undefined) {
    own.compared_cost += toNanos(turn.cost_usd);
    own.advisor_only_cost += toNanos(turn.advisor_only_cost_usd);
  }
  for (const iteration of turn.iterations) {
    const [sums, role] = [sumsFor(iteration.model), isConsultation(iteration) ? "advisor" : "executor"] as const;
    sums[`${role}_input`] +=
      iteration.input_tokens + iteration.cache_read_input_tokens + iteration.cache_creation_input_tokens;
    sums[`${role}_cached`] += iteration.cache_read_input_tokens;
    sums[`${role}_output`] += iteration.output_tokens;
    sums[`${role}_cost`] += toNanos(iteration.cost_usd ?? 0);
  }
  for (const { model, status, fee_usd = 0 } of dispatched) {
    const sums = sumsFor(model);
    sums.consultations += 1;
    sums.failed_consultations += Number(status === "error");
    sums.advisor_cost += toNanos(fee_usd);
  }
}
