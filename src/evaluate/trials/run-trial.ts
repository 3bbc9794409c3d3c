import { Fault } from "../../core/fault.ts";
import { newId } from "../../core/ids.ts";
import { reasonOf } from "../../core/system-error.ts";
import type { TrialResult } from "../results/results.ts";
import type { Task } from "../tasks/task.ts";
import { makeCopy, revealHidden } from "../workspace/copy.ts";
import { Scratch } from "../workspace/scratch.ts";
import type { Snapshot } from "../workspace/snapshot.ts";
import { askModel } from "./answers.ts";
import { CapWatch, capsFor, type TrialCapOptions } from "./caps.ts";
import { type AnswerDeps, errorVerdict, getAnswer, type TrialCopy, type TrialVerdict } from "./get-answer.ts";
import { grade, JUDGE_SAID } from "./graders.ts";
import { runCommand } from "./run-command.ts";
import type { Trial } from "./trials.ts";

const SETUP_MS = 900_000;

export type TrialDeps = AnswerDeps & {
  readonly caps: TrialCapOptions;
  readonly snapshots: ReadonlyMap<Task, Snapshot>;
  /** Where commands run for a task without a copy, and how long any may take. */
  readonly cwd: string;
  readonly timeoutMs: number;
};

type GradeResult = TrialVerdict & Pick<TrialResult, "judge_cost_usd">;

async function gradeAnswer(deps: TrialDeps, task: Task, answer: string, copy?: TrialCopy): Promise<GradeResult> {
  const { engine, judge: model = "", timeoutMs, signal } = deps;
  const conversation = newId("eval");
  const askJudge = async (system: string, prompt: string) =>
    (await askModel(engine, { model, masked: deps.masks(model), system, prompt, conversation, signal })).answer;
  const snapshot = deps.snapshots.get(task);
  let verdict: TrialVerdict;
  try {
    if (snapshot && copy) await revealHidden(snapshot, copy.cwd);
    const where = { cwd: copy?.cwd ?? deps.cwd, env: copy?.scratch.env };
    const reason = await grade(task, answer, { ...where, timeoutMs, signal, askJudge });
    verdict = { outcome: reason ? "fail" : "pass", reason };
  } catch (error) {
    verdict = errorVerdict(deps, error, "Not graded. ");
  }
  return { ...verdict, judge_cost_usd: deps.spending.close(conversation).cost_usd };
}

/** A setup installs packages, for which it needs this machine's proxy and certificates. The agent gets neither. */
const networkVariables = () =>
  Object.fromEntries(
    Object.entries(process.env).filter(([name]) =>
      /^((https?|all|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE)$/i.test(name),
    ),
  );

async function prepareCopy({ snapshots, signal }: TrialDeps, task: Task, scratch: Scratch): Promise<TrialCopy> {
  const cwd = await makeCopy(scratch, snapshots.get(task));
  const options = { cwd, env: { ...networkVariables(), ...scratch.env }, timeoutMs: SETUP_MS, signal };
  const failure = task.setup && (await runCommand(task.setup, "", options));
  if (failure) throw new Fault("invalid_request", `The setup failed. ${failure}`);
  return { cwd, scratch };
}

async function answerAndGrade(deps: TrialDeps, trial: Trial, copy?: TrialCopy) {
  const caps = new CapWatch(capsFor(trial.task, deps.caps));
  const began = Date.now();
  const answered = await getAnswer(deps, trial, caps, copy).finally(() => caps.stop());
  if (!answered) return undefined;
  const latency_ms = Date.now() - began;
  const { answer, cut_off, conversation } = answered;
  const verdict = answered.verdict ?? (await gradeAnswer(deps, trial.task, answered.answer, copy));
  return { ...verdict, answer, cut_off, latency_ms, conversation };
}

/** A folder that can't be removed, say for a container's files in it, must not cost the trial its result. */
function closeOrReport({ engine }: TrialDeps, scratch: Scratch): void {
  try {
    scratch.close();
  } catch (error) {
    engine.options.onError?.(new Fault("invalid_request", `Can't remove ${scratch.folder}: ${reasonOf(error)}`));
  }
}

/** Resolves with undefined if the trial was cut short by an interruption or the evaluation's cap. */
export async function runTrial(deps: TrialDeps, trial: Trial): Promise<TrialResult | undefined> {
  const { key, task, arm, repeat } = trial;
  const scratch = task.workspace || task.client ? new Scratch() : undefined;
  const run = async () => answerAndGrade(deps, trial, scratch && (await prepareCopy(deps, task, scratch)));
  const ended = await run()
    .catch((error) => ({ ...errorVerdict(deps, error), latency_ms: 0, conversation: undefined }))
    .finally(() => scratch && closeOrReport(deps, scratch));
  if (!ended || (ended.outcome === "error" && deps.signal.aborted)) return undefined;
  const used = deps.spending.close(ended.conversation);
  return { key, task: task.id, arm: arm.name, repeat, judge_cost_usd: 0, ...ended, ...used };
}

/** Whether a task's command has nothing to go on but the answer, and so can grade a saved one. */
export const canRegrade = (task: Task, { answer }: TrialResult): boolean =>
  Boolean(task.command) && !task.agent && !task.client && !task.workspace && answer !== undefined;

/**
 * Runs the command again on a saved answer, since it or any file that it reads may have changed. Resolves with
 * `earlier` itself if the grade stands, and with undefined if it was interrupted. No judge is asked twice.
 */
export async function regrade(deps: TrialDeps, trial: Trial, earlier: TrialResult): Promise<TrialResult | undefined> {
  const passedCommand = earlier.outcome === "pass" || Boolean(earlier.reason?.startsWith(JUDGE_SAID));
  const task = passedCommand ? { ...trial.task, judge: undefined } : trial.task;
  const verdict = await gradeAnswer(deps, task, earlier.answer ?? "");
  if (verdict.outcome === "error" && deps.signal.aborted) return undefined;
  const stands = passedCommand
    ? verdict.outcome === "pass"
    : verdict.outcome === "fail" && !verdict.reason?.startsWith(JUDGE_SAID);
  return stands ? earlier : { ...earlier, ...verdict, key: trial.key };
}
