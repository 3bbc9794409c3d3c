import { asFault } from "../../core/fault.ts";
import { newId } from "../../core/ids.ts";
import type { Engine } from "../../engine/engine.ts";
import { waitsForPerson } from "../../runs/state/status.ts";
import type { TrialResult } from "../results/results.ts";
import type { EvalSetup } from "../setup.ts";
import { askModel, playedBy, runAgent } from "./answers.ts";
import { grade } from "./graders.ts";
import type { EvalSpending } from "./spending.ts";
import type { Trial } from "./trials.ts";

export type TrialDeps = EvalSetup & {
  readonly engine: Engine;
  readonly spending: EvalSpending;
  readonly maxTokens?: number;
  /** Where commands run, and for how long. */
  readonly cwd: string;
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
};

type Verdict = Pick<TrialResult, "outcome" | "reason" | "waited">;

/** An answer to grade, or the verdict on a trial that gave none. */
type Answered = Pick<TrialResult, "conversation" | "cut_off"> &
  (
    | { readonly answer: string; readonly verdict?: undefined }
    | { readonly answer?: undefined; readonly verdict: Verdict }
  );

function broken({ engine }: TrialDeps, error: unknown, lead = ""): Verdict {
  engine.report(error);
  return { outcome: "error", reason: lead + asFault(error).message };
}

async function answerOfModel(deps: TrialDeps, { task, arm }: Trial): Promise<Answered> {
  const { engine, models, maxTokens, signal } = deps;
  const conversation = newId("eval");
  try {
    const model = models[arm];
    const answered = await askModel(engine, {
      ...task,
      model,
      masked: deps.masks(model),
      maxTokens,
      conversation,
      signal,
    });
    return { conversation, ...answered };
  } catch (error) {
    return { conversation, verdict: broken(deps, error) };
  }
}

/** A run has no bound on its turns, so the cap cancels it. Undefined if that happened. */
async function answerOfAgent(deps: TrialDeps, { task, arm }: Trial): Promise<Answered | undefined> {
  const { engine, models, spending } = deps;
  const signal = AbortSignal.any([deps.signal, spending.capped]);
  try {
    const agent = playedBy(engine.runs.agent(task.agent), models[arm], deps.masks(models[arm]));
    const { id: conversation, status, output, reason } = await runAgent(engine, agent, task.prompt, signal);
    if (output !== null) return { conversation, answer: output };
    if (status === "cancelled" && signal.aborted) return undefined;
    if (waitsForPerson(status))
      return { conversation, verdict: { outcome: "fail", waited: true, reason: `The run stopped at ${status}.` } };
    const outcome = status === "paused" || spending.latest(conversation)?.status === "error" ? "error" : "fail";
    return { conversation, verdict: { outcome, reason: reason ?? `The run was ${status}.` } };
  } catch (error) {
    return { verdict: broken(deps, error) };
  }
}

async function verdictOn(deps: TrialDeps, { task }: Trial, answer: string, conversation: string): Promise<Verdict> {
  const { engine, judge: model = "", cwd, timeoutMs, signal } = deps;
  const askJudge = async (system: string, prompt: string) =>
    (await askModel(engine, { model, masked: deps.masks(model), system, prompt, conversation, signal })).answer;
  try {
    const reason = await grade(task, answer, { cwd, timeoutMs, signal, askJudge });
    return { outcome: reason ? "fail" : "pass", reason };
  } catch (error) {
    return broken(deps, error, "Not graded. ");
  }
}

/** Resolves with undefined if the trial was cut short by an interruption or the cap. */
export async function runTrial(deps: TrialDeps, trial: Trial): Promise<TrialResult | undefined> {
  const { spending, signal } = deps;
  const { key, task, arm, repeat } = trial;
  const began = Date.now();
  const answered = await (task.agent ? answerOfAgent : answerOfModel)(deps, trial);
  if (!answered) return undefined;
  const latency_ms = Date.now() - began;
  const { answer, cut_off, conversation } = answered;
  const judging = newId("eval");
  const verdict = answered.verdict ?? (await verdictOn(deps, trial, answered.answer, judging));
  if (verdict.outcome === "error" && signal.aborted) return undefined;
  const used = { ...spending.close(conversation), judge_cost_usd: spending.close(judging).cost_usd };
  return { key, task: task.id, arm, repeat, ...verdict, answer, cut_off, latency_ms, ...used, conversation };
}
