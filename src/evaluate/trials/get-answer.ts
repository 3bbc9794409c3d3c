// Has a model, an agent's run or a coding agent answer a trial, and says what it means if none comes.
import { asFault } from "../../core/fault.ts";
import { newId } from "../../core/ids.ts";
import type { Engine } from "../../engine/engine.ts";
import { waitsForPerson } from "../../runs/state/status.ts";
import type { TrialResult } from "../results/results.ts";
import type { EvalSetup } from "../setup.ts";
import { clientNamed } from "../tasks/task.ts";
import type { Scratch } from "../workspace/scratch.ts";
import { askModel, playedBy, runAgent } from "./answers.ts";
import type { CapWatch, ReachedCap } from "./caps.ts";
import { runClient } from "./run-client.ts";
import type { EvalSpending } from "./spending.ts";
import type { Trial } from "./trials.ts";

export type AnswerDeps = EvalSetup & {
  readonly engine: Engine;
  readonly spending: EvalSpending;
  readonly signal: AbortSignal;
};

/** A trial's copy of its workspace. */
export type TrialCopy = { readonly cwd: string; readonly scratch: Scratch };

export type TrialVerdict = Pick<TrialResult, "outcome" | "reason" | "waited" | "capped">;

/** An answer to grade, or the verdict on a trial that gave none. */
export type AnswerResult = Pick<TrialResult, "conversation" | "cut_off"> &
  (
    | { readonly answer: string; readonly verdict?: undefined }
    | { readonly answer?: undefined; readonly verdict: TrialVerdict }
  );

export function errorVerdict({ engine }: AnswerDeps, error: unknown, lead = ""): TrialVerdict {
  engine.report(error);
  return { outcome: "error", reason: lead + asFault(error).message };
}

function cappedVerdict(capped: ReachedCap): TrialVerdict {
  const cap = capped.unit === "usd" ? `$${capped.limit}` : `${capped.limit} s`;
  return { outcome: "fail", capped, reason: `It was stopped at the trial's cap of ${cap}.` };
}

async function answerOfModel(deps: AnswerDeps, { task, arm }: Trial, caps: CapWatch): Promise<AnswerResult> {
  const { engine, maxTokens } = deps;
  const { model } = arm;
  const conversation = newId("eval");
  const signal = AbortSignal.any([deps.signal, caps.signal]);
  const question = { ...task, model, masked: deps.masks(model), consult: deps.consults(task, arm), maxTokens };
  try {
    return { conversation, ...(await askModel(engine, { ...question, conversation, signal })) };
  } catch (error) {
    return { conversation, verdict: caps.reached ? cappedVerdict(caps.reached) : errorVerdict(deps, error) };
  }
}

async function answerOfAgent(deps: AnswerDeps, { task, arm }: Trial, caps: CapWatch) {
  const { engine, spending } = deps;
  const signal = AbortSignal.any([deps.signal, spending.capped, caps.signal]);
  const agent = playedBy(engine.runs.agent(task.agent), arm.model, deps.masks(arm.model));
  const onStart = (id: string) => spending.watch(id, caps);
  const { id: conversation, status, output, reason } = await runAgent(engine, agent, task.prompt, { signal, onStart });
  const without = (verdict: TrialVerdict): AnswerResult => ({ conversation, verdict });
  if (output !== null) return { conversation, answer: output };
  if (status === "cancelled" && signal.aborted) return caps.reached && without(cappedVerdict(caps.reached));
  if (waitsForPerson(status))
    return without({ outcome: "fail", waited: true, reason: `The run stopped at ${status}.` });
  const outcome = status === "paused" || spending.turnsOf(conversation).at(-1)?.status === "error" ? "error" : "fail";
  return without({ outcome, reason: reason ?? `The run was ${status}.` });
}

/** An agent that gives up or crashes is graded on what it left, unless it never started or its provider failed. */
async function answerOfClient(deps: AnswerDeps, { task, arm }: Trial, caps: CapWatch, copy: TrialCopy) {
  const { engine, spending } = deps;
  const [agent, conversation, { model }] = [clientNamed(task.client ?? ""), newId("eval"), arm];
  const signal = AbortSignal.any([deps.signal, spending.capped, caps.signal]);
  spending.watch(conversation, caps);
  const question = { model, prompt: task.prompt, masked: deps.masks(model), conversation, signal };
  const { code, answer, lastWords } = await runClient(engine, agent, { ...question, ...copy });
  const without = (verdict: TrialVerdict): AnswerResult => ({ conversation, verdict });
  const turns = spending.turnsOf(conversation);
  if (code === 0 && turns.length) return { conversation, answer };
  if (signal.aborted && !caps.reached) return undefined;
  if (!turns.length)
    return without({ outcome: "error", reason: `${agent.title} asked no model, and ended with ${code}. ${lastWords}` });
  // An agent retries a failing provider for minutes, so an outage can look like a timeout.
  const { error } = turns.findLast(({ status }) => status !== "aborted") ?? {};
  if (error) return without({ outcome: "error", reason: error.message ?? error.code });
  return caps.reached ? without(cappedVerdict(caps.reached)) : { conversation, answer };
}

/** Runs and coding agents take any number of turns, so the evaluation's cap cuts them short. Undefined if it did. */
export function getAnswer(
  deps: AnswerDeps,
  trial: Trial,
  caps: CapWatch,
  copy?: TrialCopy,
): Promise<AnswerResult | undefined> {
  if (trial.task.client && copy) return answerOfClient(deps, trial, caps, copy);
  return (trial.task.agent ? answerOfAgent : answerOfModel)(deps, trial, caps);
}
