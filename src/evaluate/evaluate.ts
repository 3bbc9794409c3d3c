import { dirname } from "node:path";
import type { Engine } from "../engine/engine.ts";
import type { EvalStop, Evaluation } from "./report/summary.ts";
import { ResultsFile, type TrialResult } from "./results/results.ts";
import { type EvalSetupOptions, setUp } from "./setup.ts";
import type { TaskFile } from "./tasks/task-file.ts";
import { runTrial } from "./trials/run-trial.ts";
import { EvalSpending } from "./trials/spending.ts";
import { type Trial, trialsOf } from "./trials/trials.ts";

const CONCURRENCY = 4;
const COMMAND_SECONDS = 60;

export type EvalProgress = { readonly done: number; readonly total: number; readonly spentUsd: number };

export type EvaluateOptions = EvalSetupOptions & {
  /** The file that results are added to. */
  readonly results: string;
  readonly resume?: boolean;
  readonly repeats?: number;
  readonly concurrency?: number;
  /** In seconds. */
  readonly commandTimeout?: number;
  /** Ends the evaluation with the results so far. */
  readonly signal: AbortSignal;
  onProgress?(progress: EvalProgress): void;
};

/** Runs every task on the three arms of a route. Every turn that `engine` takes meanwhile counts as spent on it. */
export async function evaluate(engine: Engine, file: TaskFile, options: EvaluateOptions): Promise<Evaluation> {
  const { tasks } = file;
  // Agents share their tools, and whatever those act on.
  const { concurrency = tasks.some((task) => task.agent) ? 1 : CONCURRENCY } = options;
  const { repeats = 1, commandTimeout = COMMAND_SECONDS, maxTokens, signal } = options;
  const setup = setUp(engine, file, options);
  const saved = new ResultsFile(options.results);
  const spending = new EvalSpending(options.maxCost);
  engine.observe((turn) => spending.add(turn));
  const commands = { cwd: dirname(file.path), timeoutMs: Math.ceil(commandTimeout * 1000) };
  const deps = { ...setup, ...commands, engine, spending, maxTokens, signal };

  const trials = trialsOf(tasks, repeats, setup.settingsOf);
  const results = new Map<Trial, TrialResult>();
  for (const trial of options.resume ? trials : []) {
    const earlier = saved.graded(trial.key);
    if (earlier) results.set(trial, { ...earlier, task: trial.task.id });
  }
  const reused = results.size;
  const tell = () => options.onProgress?.({ done: results.size, total: trials.length, spentUsd: spending.usd });

  const waiting = trials.filter((trial) => !results.has(trial));
  const queue = waiting.values();
  async function work() {
    for (const trial of queue) {
      if (signal.aborted || spending.capped.aborted) return;
      const result = await runTrial(deps, trial);
      if (!result) continue;
      saved.add(result);
      results.set(trial, result);
      tell();
    }
  }
  tell();
  await Promise.all(waiting.slice(0, concurrency).map(work));

  const byTask = new Map(tasks.map((task) => [task, { task, results: [] as TrialResult[] }]));
  for (const trial of trials.filter((each) => results.has(each)))
    byTask.get(trial.task)?.results.push(results.get(trial) as TrialResult);
  const { route, models, judge } = setup;
  const why: EvalStop = signal.aborted ? "interrupted" : spending.capped.reason;
  const stopped = results.size < trials.length ? why : undefined;
  return { route, models, judge, repeats, tasks: [...byTask.values()], reused, spentUsd: spending.usd, stopped };
}
