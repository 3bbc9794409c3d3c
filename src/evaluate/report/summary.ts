import { toNanos, toUsd } from "../../models/prices.ts";
import { type Arm, byArm, type TrialResult } from "../results/results.ts";
import type { Task } from "../tasks/task.ts";
import { mean, median, pairedDifference, passInterval, sum } from "./statistics.ts";

/** Why trials were left undone. */
export type EvalStop = "cap" | "unpriced" | "interrupted";

export type TaskResults = { readonly task: Task; readonly results: readonly TrialResult[] };

export type Evaluation = {
  readonly route: string;
  readonly models: Readonly<Record<Arm, string>>;
  /** Set if any task has that grader. */
  readonly judge?: string;
  readonly repeats: number;
  readonly tasks: readonly TaskResults[];
  /** How many results an earlier evaluation gave. */
  readonly reused: number;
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
const over = (results: readonly TrialResult[], arm: Arm, measure: (result: TrialResult) => number) =>
  mean(results.filter((result) => result.arm === arm && isGraded(result)).map(measure));

const scoreOf = (results: readonly TrialResult[], arm: Arm) =>
  over(results, arm, ({ outcome }) => Number(outcome === "pass"));

function summariseArm({ tasks, models }: Evaluation, arm: Arm) {
  const own = tasks.flatMap(({ results }) => results.filter((result) => result.arm === arm));
  const count = (outcome: TrialResult["outcome"]) => own.filter((result) => result.outcome === outcome).length;
  const perTask = (measure: (result: TrialResult) => number) =>
    mean(known(tasks.map(({ results }) => over(results, arm, measure))));
  const scores = known(tasks.map(({ results }) => scoreOf(results, arm)));
  return {
    model: models[arm],
    pass_rate: mean(scores),
    interval: passInterval(scores),
    tasks: scores.length,
    passed: count("pass"),
    failed: count("fail"),
    errors: count("error"),
    waited: own.filter(({ waited }) => waited).length,
    cut_off: own.filter(({ cut_off }) => cut_off).length,
    cost_usd: totalUsd(own.map(({ cost_usd }) => cost_usd)),
    cost_per_task_usd: perTask(({ cost_usd }) => cost_usd),
    cost_complete: own.every(({ cost_complete }) => cost_complete),
    median_latency_ms: median(own.filter(isGraded).map(({ latency_ms }) => latency_ms)),
    consult_rate: perTask(({ consultations }) => Number(consultations > 0)),
    failed_consultations: sum(own.map(({ failed_consultations }) => failed_consultations)),
  };
}

function pairAgainst({ tasks }: Evaluation, other: Arm) {
  const differences = tasks.map(({ results }) => {
    const [pair, alone] = [scoreOf(results, "pair"), scoreOf(results, other)];
    return pair === null || alone === null ? null : pair - alone;
  });
  return pairedDifference(known(differences));
}

/** The figures, spelled as `--json` gives them. One that can't be worked out is null. */
export function summariseEval(evaluation: Evaluation) {
  const { route, judge, repeats, tasks, reused, spentUsd, stopped } = evaluation;
  const results = tasks.flatMap((each) => each.results);
  return {
    route,
    judge: judge ?? null,
    tasks: tasks.length,
    repeats,
    arms: byArm((arm) => summariseArm(evaluation, arm)),
    pair_against: { executor: pairAgainst(evaluation, "executor"), advisor: pairAgainst(evaluation, "advisor") },
    judge_cost_usd: totalUsd(results.map(({ judge_cost_usd }) => judge_cost_usd)),
    spent_usd: spentUsd,
    reused,
    stopped: stopped ?? null,
    errors: results
      .filter((result) => !isGraded(result))
      .map(({ task, arm, repeat, reason }) => ({ task, arm, repeat, reason })),
  };
}
