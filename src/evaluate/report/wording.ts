// What the terminal and the HTML report both say.

import { sum } from "./statistics.ts";
import type { ArmSummary, EvalStop, EvalSummary } from "./summary.ts";

const ROLES: Record<string, string> = { executor: "Executor alone", pair: "Pair", advisor: "Advisor alone" };

/** An arm's name as a heading. */
export const labelOf = ({ route }: EvalSummary, arm: string): string => (route && ROLES[arm]) || arm;

/** An arm's name within a sentence. */
export const phraseOf = (summary: EvalSummary, arm: string): string =>
  summary.route ? `the ${labelOf(summary, arm).toLowerCase()}` : arm;

const LISTED_ERRORS = 3;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const percent = (share: number): string => `${Math.round(share * 100)}%`;

/** To the cent, and under a dollar to three digits. */
export function dollars(usd: number): string {
  const precise = usd.toLocaleString("en-US", { maximumSignificantDigits: 3 });
  const needsDigits = usd === 0 || (usd < 1 && /\.\d{3}/.test(precise));
  return `$${needsDigits ? precise : usd.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 })}`;
}

export const points = (share: number) =>
  (share * 100).toLocaleString("en-US", { signDisplay: "exceptZero", maximumFractionDigits: 1 });

const shown = <T>(value: T | null, show: (value: T) => string) => (value === null ? "-" : show(value));

/** An unknown price is not a price of nothing. */
const cost = (usd: number | null, complete: boolean) =>
  shown(usd, (amount) => (complete ? dollars(amount) : amount ? `${dollars(amount)}+` : "unknown"));

const FIGURES: Record<string, (arm: ArmSummary) => string> = {
  "Cost per solved task": (arm) => cost(arm.cost_per_solved_usd, arm.cost_complete),
  "Pass rate": (arm) => shown(arm.pass_rate, percent),
  "95% interval": (arm) => shown(arm.interval, (interval) => interval.map(percent).join(" to ")),
  Passed: (arm) => String(arm.passed),
  Failed: (arm) => String(arm.failed),
  Errors: (arm) => String(arm.errors),
  "Consult rate": (arm) => shown(arm.consult_rate, percent),
  "Cost per task": (arm) => cost(arm.cost_per_task_usd, arm.cost_complete),
  "Total cost": (arm) => cost(arm.cost_usd, arm.cost_complete),
  "Median latency": (arm) => shown(arm.median_latency_ms, (ms) => `${(ms / 1000).toFixed(2)} s`),
};

/** A row for each figure: its name, then its value for each arm. */
export const figureRows = ({ arms }: EvalSummary): string[][] =>
  Object.entries(FIGURES).map(([name, figure]) => [name, ...Object.values(arms).map(figure)]);

export function subjectOf({ route, arms, baseline, tasks, repeats }: EvalSummary): string {
  const others = Object.keys(arms).filter((arm) => arm !== baseline);
  const who = route
    ? `${arms.executor?.model} advised by ${arms.advisor?.model}`
    : `${others.length ? `${others.join(", ")} against the baseline ` : ""}${baseline}`;
  return `${who}, on ${counted(tasks, "task")}${repeats > 1 ? `, ${repeats} times each.` : "."}`;
}

const STOPS: Record<EvalStop, string> = {
  cap: "Stopped at the spending cap",
  unpriced: "Stopped because a model without a price was called, which the cap can't count",
  interrupted: "Interrupted",
};

/** Whatever a reader must know before trusting the figures. */
export function* notesOn(summary: EvalSummary): Generator<string> {
  const { arms, tasks, repeats, stopped, errors, judge, reused, regraded } = summary;
  const total = (figure: (arm: ArmSummary) => number) => sum(Object.values(arms).map(figure));
  const done = total((arm) => arm.passed + arm.failed + arm.errors);
  const waited = total((arm) => arm.waited);
  const capped = total((arm) => arm.capped);
  const cutOff = total((arm) => arm.cut_off);
  if (stopped)
    yield `${STOPS[stopped]}, after ${done} of ${tasks * repeats * Object.keys(arms).length} trials. --resume carries on.`;
  if (errors.length)
    yield `${counted(errors.length, "trial")} ended in an error, and no pass rate counts them. --resume tries them again.`;
  for (const cause of [...new Set(errors.map(({ reason }) => reason))].slice(0, LISTED_ERRORS)) {
    const alike = errors.filter(({ reason }) => reason === cause);
    const [{ task, arm }] = alike as [(typeof errors)[number]];
    yield `Task ${task} (${labelOf(summary, arm)})${alike.length > 1 ? ` and ${alike.length - 1} more` : ""}: ${cause}`;
  }
  for (const [name, { advised, consult_rate }] of Object.entries(arms))
    if (advised && consult_rate === 0)
      yield `${summary.route ? "The pair" : name} never consulted its advisor, so this says nothing about advice. A route's checkpoints make it, and so does --consult on tasks without tools.`;
  const unadvised = total((arm) => arm.failed_consultations);
  if (unadvised) yield `${counted(unadvised, "consultation")} failed, and the executor went on without advice.`;
  if (cutOff) yield `The token limit cut off ${counted(cutOff, "answer")} before grading. --max-tokens sets it.`;
  if (capped) yield `${counted(capped, "trial")} reached --trial-timeout or --trial-max-cost. Each counts as failed.`;
  if (waited) yield `${counted(waited, "run")} stopped for a person. Each was cancelled, and counts as failed.`;
  if (total((arm) => Number(!arm.cost_complete)))
    yield "Some costs are incomplete: a price is unknown, or token counts were estimated.";
  if (judge) yield `The judge was ${judge}. Its known cost, ${dollars(summary.judge_cost_usd)}, is not in the table.`;
  if (judge && Object.values(arms).some(({ model }) => model === judge))
    yield "The judge also graded its own answers, and may favour them. --judge names another.";
  if (reused) yield `${counted(reused, "result")} came from an earlier evaluation.`;
  if (regraded) yield `${counted(regraded, "earlier answer")} got another grade when the command was run again.`;
}
