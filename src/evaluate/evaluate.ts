import { messageOf } from "../core/fault.ts";
import type { Engine } from "../engine/engine.ts";
import type { EvalStop, Evaluation } from "./report/summary.ts";
import { firstFormatSettings } from "./results/first-format.ts";
import { ResultsFile, type TrialResult } from "./results/results.ts";
import { settingsDigests } from "./results/settings.ts";
import { type EvalSetupOptions, setUp } from "./setup.ts";
import type { Task } from "./tasks/task.ts";
import { faultAt, type TaskFile } from "./tasks/task-file.ts";
import { capsFor, holdsUnder, type TrialCapOptions } from "./trials/caps.ts";
import { canRegrade, regrade, runTrial, type TrialDeps } from "./trials/run-trial.ts";
import { EvalSpending } from "./trials/spending.ts";
import { type Trial, trialsOf } from "./trials/trials.ts";
import { Scratch } from "./workspace/scratch.ts";
import { type Snapshot, type SnapshotOptions, takeSnapshot } from "./workspace/snapshot.ts";

const CONCURRENCY = 4;
const COMMAND_SECONDS = 60;
/** A repository's tests often have to be built first. */
const TEST_SUITE_SECONDS = 300;

export type EvalProgress = { readonly done: number; readonly total: number; readonly spentUsd: number };

export type EvaluateOptions = EvalSetupOptions &
  TrialCapOptions & {
    /** The file that results are added to. */
    readonly results: string;
    /** Other files that no copy of a workspace may hold, such as the config. */
    readonly privateFiles?: readonly string[];
    readonly resume?: boolean;
    readonly repeats?: number;
    readonly concurrency?: number;
    /** In seconds. */
    readonly commandTimeout?: number;
    /** Ends the evaluation with the results so far. */
    readonly signal: AbortSignal;
    onProgress?(progress: EvalProgress): void;
  };

/** Runs every task on every arm. Every turn that `engine` takes meanwhile counts as spent on it. */
export async function evaluate(engine: Engine, file: TaskFile, options: EvaluateOptions): Promise<Evaluation> {
  const { tasks, folder } = file;
  const hasWorkspaces = tasks.some((task) => task.workspace);
  const { repeats = 1, commandTimeout = hasWorkspaces ? TEST_SUITE_SECONDS : COMMAND_SECONDS, signal } = options;
  const setup = setUp(engine, file, options);
  const saved = new ResultsFile(options.results);
  const spending = new EvalSpending(options.maxCost);
  engine.observe((turn) => spending.add(turn));
  const scratch = hasWorkspaces ? new Scratch() : undefined;
  try {
    const leftOut = [file.path, options.results, engine.dataDir, ...(options.privateFiles ?? [])];
    const snapshots = scratch ? await snapshotsOf(file, { folder, leftOut, scratch, signal }) : new Map();
    const trials = trialsOf(tasks, {
      arms: setup.arms,
      repeats,
      settingsOf: settingsDigests(engine, setup, { folder, workspaceDigest: (task) => snapshots.get(task)?.digest }),
      firstFormatSettingsOf: (task, arm) => firstFormatSettings(engine, setup, task, arm),
    });
    const commands = { cwd: folder, timeoutMs: Math.ceil(commandTimeout * 1000) };
    const deps = { ...setup, ...commands, engine, spending, snapshots, caps: options, signal };
    const { results, ...counts } = await runTrials(deps, trials, saved, options);

    const byTask = new Map(tasks.map((task) => [task, { task, results: [] as TrialResult[] }]));
    for (const trial of trials.filter((each) => results.has(each)))
      byTask.get(trial.task)?.results.push(results.get(trial) as TrialResult);
    const why: EvalStop = signal.aborted ? "interrupted" : spending.capped.reason;
    const stopped = results.size < trials.length ? why : undefined;
    const { route, arms, baseline, judge } = setup;
    const figures = { repeats, ...counts, spentUsd: spending.usd, stopped };
    return { route, arms, baseline, judge, tasks: [...byTask.values()], ...figures };
  } finally {
    scratch?.close();
  }
}

async function snapshotsOf({ path, tasks }: TaskFile, options: SnapshotOptions): Promise<Map<Task, Snapshot>> {
  const [byTask, bySource] = [new Map<Task, Snapshot>(), new Map<string, Snapshot>()];
  for (const task of tasks.filter(({ workspace }) => workspace)) {
    const source = JSON.stringify([task.workspace, task.ref, task.hidden]);
    const snapshot =
      bySource.get(source) ??
      (await takeSnapshot(task, options).catch((error) => {
        options.signal.throwIfAborted();
        throw faultAt(path, task, `workspace: ${messageOf(error)}`);
      }));
    bySource.set(source, snapshot);
    byTask.set(task, snapshot);
  }
  return byTask;
}

async function runTrials(deps: TrialDeps, trials: readonly Trial[], saved: ResultsFile, options: EvaluateOptions) {
  const { spending, signal } = deps;
  // Agents share their tools, and whatever those act on.
  const { concurrency = trials.some(({ task }) => task.agent) ? 1 : CONCURRENCY } = options;
  const earlier = new Map<Trial, TrialResult>();
  const results = new Map<Trial, TrialResult>();
  for (const trial of options.resume ? trials : []) {
    const found = saved.graded(trial.key, trial.firstFormatKey);
    if (!found || !holdsUnder(capsFor(trial.task, options), found)) continue;
    const renamed = { ...found, task: trial.task.id, arm: trial.arm.name };
    earlier.set(trial, renamed);
    if (!canRegrade(trial.task, found)) results.set(trial, renamed);
  }
  const tell = () => options.onProgress?.({ done: results.size, total: trials.length, spentUsd: spending.usd });

  // What was paid for already goes first, so that the cap can't leave it out.
  const waiting = [...new Set([...earlier.keys(), ...trials])].filter((trial) => !results.has(trial));
  const queue = waiting.values();
  async function work() {
    for (const trial of queue) {
      if (signal.aborted || spending.capped.aborted) return;
      const before = earlier.get(trial);
      const result = await (before ? regrade(deps, trial, before) : runTrial(deps, trial));
      if (!result) continue;
      // A command that could not be run leaves the saved answer for the next try.
      if (result !== before && !(before && result.outcome === "error")) saved.add(result);
      results.set(trial, result);
      tell();
    }
  }
  tell();
  await Promise.all(waiting.slice(0, concurrency).map(work));
  const reused = [...earlier].filter(([trial, result]) => results.get(trial) === result).length;
  const regraded = [...earlier.keys()].filter((trial) => results.has(trial)).length - reused;
  return { results, reused, regraded };
}
