import { isConsultation } from "../../core/usage.ts";
import { toNanos } from "../../models/prices.ts";
import type { Measures, TriggerMeasures } from "../../store/tables.ts";
import { hasFailed, promptTokensOf, type TurnRecord } from "../records.ts";

export const zeros = <Name extends string>(measures: readonly Name[]) =>
  Object.fromEntries(measures.map((name) => [name, 0])) as Record<Name, number>;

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
  if (turn.fallback_from) sumsFor(turn.fallback_from).fallback_turns += 1;
  for (const { model, code } of turn.failed_attempts) if (code !== "aborted") sumsFor(model).failed_attempts += 1;
  for (const iteration of turn.iterations) {
    const [sums, role] = [sumsFor(iteration.model), isConsultation(iteration) ? "advisor" : "executor"] as const;
    sums[`${role}_input`] += promptTokensOf(iteration);
    sums[`${role}_cached`] += iteration.cache_read_input_tokens;
    sums[`${role}_output`] += iteration.output_tokens;
    sums[`${role}_cost`] += toNanos(iteration.cost_usd ?? 0);
  }
  for (const consultation of dispatched) {
    const { model, fee_usd = 0 } = consultation;
    const sums = sumsFor(model);
    sums.consultations += 1;
    sums.failed_consultations += Number(hasFailed(consultation, turn));
    sums.advisor_cost += toNanos(fee_usd);
  }
}

/** Adds a turn's consultations to running sums, by their model and trigger. */
export function measureTriggers(turn: TurnRecord, sumsFor: (model: string, trigger: string) => TriggerMeasures): void {
  for (const consultation of turn.consultations) {
    const { model, trigger, dispatched, verdict, fee_usd = 0 } = consultation;
    // A name that went to no provider may be any text that the executor wrote.
    const sums = sumsFor(dispatched ? model : "", trigger);
    sums[dispatched ? "consultations" : "refused"] += 1;
    sums.failed += Number(hasFailed(consultation, turn));
    sums.approved += Number(verdict === "approve");
    sums.revised += Number(verdict === "revise");
    sums.cost += toNanos(fee_usd);
  }
  for (const iteration of turn.iterations.filter(isConsultation)) {
    // A helper's call has a row of its own. Any other that names no consultation was run by the provider, at the executor's request.
    const consultation = turn.consultations.find(({ id }) => id === iteration.consultation);
    const trigger = iteration.assist ?? consultation?.trigger ?? "executor";
    const sums = sumsFor(iteration.model, trigger);
    sums.input += promptTokensOf(iteration);
    sums.output += iteration.output_tokens;
    sums.cost += toNanos(iteration.cost_usd ?? 0);
    sums.incomplete_costs += Number(iteration.cost_usd === null || Boolean(iteration.estimated));
  }
}
