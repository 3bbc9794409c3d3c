import { toNanos, toUsd } from "../../models/prices.ts";
import type { EvalArm } from "../arms.ts";
import type { TrialResult } from "../results/results.ts";
import type { Task } from "../tasks/task.ts";
import { chooseArm } from "./choice.ts";
import { mean, median, pairedDifference, passInterval, sum } from "./statistics.ts";

/** Why trials were left undone. */
export type EvalStop = "cap" | "unpriced" | "interrupted";

export type TaskResults = { readonly task: Task; readonly results: readonly TrialResult[] };

export type Evaluation = {
  /** Set when the arms are the three of one route. */
  readonly route?: string;
  readonly arms: readonly EvalArm[];
  readonly baseline: string;
  /** Set if any task has that grader. */
  readonly judge?: string;
  readonly repeats: number;
  readonly tasks: readonly TaskResults[];
  /** How many results an earlier evaluation gave. */
  readonly reused: number;
  /** How many of its answers got another grade from their command. */
  readonly regraded: number;
  /** By this evaluation alone, with the judge and unfinished trials. */
  readonly spentUsd: number;
  readonly stopped?: EvalStop;
};

export type EvalSummary = ReturnType<typeof summariseEval>;
export type ArmSummary = ReturnType<typeof summariseArm>;

const isGraded = ({ outcome }: TrialResult) => outcome !== "error";
const totalUsd = (amounts: readonly number[]) => toUsd(sum(amounts.map(toNanos)));
const known = (values: readonly (number | null)[]) => values.filter((value) => value !== null);

/** The mean of a measure over an arm's graded repeats of a task. */
const over = (results: readonly TrialResult[], arm: string, measure: (result: TrialResult) => number) =>
  mean(results.filter((result) => result.arm === arm && isGraded(result)).map(measure));

const scoreOf = (results: readonly TrialResult[], arm: string) =>
  over(results, arm, ({ outcome }) => Number(outcome === "pass"));

function summariseArm({ tasks }: Evaluation, { name: arm, model, advised }: EvalArm) {
  const own = tasks.flatMap(({ results }) => results.filter((result) => result.arm === arm));
  const count = (outcome: TrialResult["outcome"]) => own.filter((result) => result.outcome === outcome).length;
  const perTask = (measure: (result: TrialResult) => number) =>
    mean(known(tasks.map(({ results }) => over(results, arm, measure))));
  const scores = known(tasks.map(({ results }) => scoreOf(results, arm)));
  const [passRate, costPerTask] = [mean(scores), perTask(({ cost_usd }) => cost_usd)];
  return {
    model,
    advised,
    // What failed tries cost is spread over the tasks that were solved.
    cost_per_solved_usd: passRate && costPerTask !== null ? costPerTask / passRate : null,
    pass_rate: passRate,
    interval: passInterval(scores),
    tasks: scores.length,
    passed: count("pass"),
    failed: count("fail"),
    errors: count("error"),
    waited: own.filter(({ waited }) => waited).length,
    cut_off: own.filter(({ cut_off }) => cut_off).length,
    capped: own.filter(({ capped }) => capped).length,
    cost_usd: totalUsd(own.map(({ cost_usd }) => cost_usd)),
    cost_per_task_usd: costPerTask,
    cost_complete: own.every(({ cost_complete }) => cost_complete),
    priced: own.every(({ priced, cost_complete }) => priced ?? cost_complete),
    median_latency_ms: median(own.filter(isGraded).map(({ latency_ms }) => latency_ms)),
    consult_rate: perTask(({ consultations }) => Number(consultations > 0)),
    failed_consultations: sum(own.map(({ failed_consultations }) => failed_consultations)),
  };
}

function differenceOf({ tasks }: Evaluation, arm: string, other: string) {
  const differences = tasks.map(({ results }) => {
    const [own, theirs] = [scoreOf(results, arm), scoreOf(results, other)];
    return own === null || theirs === null ? null : own - theirs;
  });
  return pairedDifference(known(differences));
}

/** The figures, spelled as `--json` gives them. One that can't be worked out is null. */
export function summariseEval(evaluation: Evaluation) {
  const { route, baseline, judge, repeats, tasks, reused, regraded, spentUsd, stopped } = evaluation;
  const results = tasks.flatMap((each) => each.results);
  const arms = evaluation.arms.map((arm) => [arm.name, summariseArm(evaluation, arm)] as const);
  const contenders = arms.map(([name, figures]) => ({ name, ...figures }));
  const compare = (arm: string, other: string) => differenceOf(evaluation, arm, other);
  const others = evaluation.arms.filter(({ name }) => name !== baseline);
  return {
    route: route ?? null,
    judge: judge ?? null,
    tasks: tasks.length,
    repeats,
    arms: Object.fromEntries(arms),
    pair_against: route ? { executor: compare("pair", "executor"), advisor: compare("pair", "advisor") } : undefined,
    baseline,
    against_baseline: Object.fromEntries(others.map(({ name }) => [name, compare(name, baseline)])),
    choice: chooseArm(contenders, baseline, compare),
    judge_cost_usd: totalUsd(results.map(({ judge_cost_usd }) => judge_cost_usd)),
    spent_usd: spentUsd,
    reused,
    regraded,
    stopped: stopped ?? null,
    errors: results
      .filter((result) => !isGraded(result))
      .map(({ task, arm, repeat, reason }) => ({ task, arm, repeat, reason })),
  };
}
