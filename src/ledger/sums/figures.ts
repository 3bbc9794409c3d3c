// Sums, as the admin API gives them.
import { toUsd } from "../../models/prices.ts";
import type { ArmMeasures, Measures, TriggerMeasures } from "../../store/tables.ts";

/** Not rounded, since whoever shows it will round it again. */
const share = (part: number, whole: number) => (whole ? part / whole : null);

export function figuresOf(sums: Measures) {
  const compared = sums.advisor_only_cost > 0 || sums.compared_cost > 0;
  return {
    turns: sums.turns,
    failed_turns: sums.failed_turns,
    consultations: sums.consultations,
    failed_consultations: sums.failed_consultations,
    consult_rate: share(sums.consulted_turns, sums.turns),
    executor_input_tokens: sums.executor_input,
    executor_output_tokens: sums.executor_output,
    executor_cache_hit_rate: share(sums.executor_cached, sums.executor_input),
    advisor_input_tokens: sums.advisor_input,
    advisor_output_tokens: sums.advisor_output,
    advisor_cache_hit_rate: share(sums.advisor_cached, sums.advisor_input),
    executor_cost_usd: toUsd(sums.executor_cost),
    advisor_cost_usd: toUsd(sums.advisor_cost),
    cost_usd: toUsd(sums.executor_cost + sums.advisor_cost),
    turns_with_incomplete_cost: sums.incomplete_costs,
    estimated_advisor_only_cost_usd: compared ? toUsd(sums.advisor_only_cost) : null,
    /** Negative when the pair cost more than the advisor alone would have. */
    estimated_saving_usd: compared ? toUsd(sums.advisor_only_cost - sums.compared_cost) : null,
    failed_attempts: sums.failed_attempts,
    fallback_turns: sums.fallback_turns,
  };
}
export type Figures = ReturnType<typeof figuresOf>;

export function armFiguresOf(sums: ArmMeasures) {
  const { conversations, executor_cost, advisor_cost } = sums;
  const each = conversations ? toUsd(Math.round((executor_cost + advisor_cost) / conversations)) : null;
  return { conversations, cost_per_conversation_usd: each, ...figuresOf(sums) };
}
export type ArmFigures = ReturnType<typeof armFiguresOf>;

export const triggerFiguresOf = (sums: TriggerMeasures) => ({
  consultations: sums.consultations,
  approved: sums.approved,
  revised: sums.revised,
  failed_consultations: sums.failed,
  refused_consultations: sums.refused,
  advisor_input_tokens: sums.input,
  advisor_output_tokens: sums.output,
  advisor_cost_usd: toUsd(sums.cost),
  cost_usd: toUsd(sums.cost),
  calls_with_incomplete_cost: sums.incomplete_costs,
});
export type TriggerFigures = ReturnType<typeof triggerFiguresOf>;
