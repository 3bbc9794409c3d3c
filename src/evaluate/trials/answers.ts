// Asks a model, or runs an agent, as part of an evaluation.
import { Fault } from "../../core/fault.ts";
import { newId } from "../../core/ids.ts";
import { isText, replyText, said } from "../../core/transcript.ts";
import { runsOf, workerDepsOf } from "../../engine/agents.ts";
import type { Engine } from "../../engine/engine.ts";
import { Turn } from "../../engine/turn/turn.ts";
import { ANYONE } from "../../keys/caller.ts";
import type { AgentDefinition } from "../../runs/agent.ts";
import { hasEnded } from "../../runs/state/status.ts";
import type { Run } from "../../runs/state/view.ts";

export type EvalQuestion = {
  readonly model: string;
  readonly system?: string;
  readonly prompt: string;
  readonly maxTokens?: number;
  readonly masked: boolean;
  readonly consult?: boolean;
  readonly conversation: string;
  readonly signal: AbortSignal;
};

/**
 * Resolves with the last round's text. What came before is a draft, or talk of asking the advisor, which would spoil
 * an exact match and tell a judge the arm.
 */
export async function askModel(engine: Engine, question: EvalQuestion): Promise<{ answer: string; cut_off?: true }> {
  const { model, system, prompt, maxTokens, masked, consult, conversation, signal } = question;
  signal.throwIfAborted();
  const messages = [...(system ? [said("system", system)] : []), said("user", prompt)];
  const request = { model, messages, maxTokens, tools: [], stream: false };
  const options = { id: newId("turn"), caller: ANYONE, signal, conversation, masked, consult, evaluation: true };
  const turn = new Turn(engine, request, options);
  const { parts, stop } = await turn.run(() => undefined);
  const texts = parts.filter(isText);
  const last = texts.findLastIndex(({ resumes }) => resumes);
  return { answer: replyText(texts.slice(Math.max(0, last))).trim(), cut_off: stop === "length" || undefined };
}

/**
 * The agent with one model in every role, and no lessons to carry from one trial to the next. Under an id of its own,
 * no serving gateway takes up its runs, even after a crash.
 */
export const playedBy = (agent: AgentDefinition, model: string, masked: boolean): AgentDefinition => ({
  ...agent,
  id: `${agent.name}@${newId("eval")}`,
  model,
  masked,
  planner: undefined,
  reviewer: undefined,
  lessons: false,
});

/**
 * Resolves with the run as it stood when it ended, or stopped for a person or an outage. Nothing is approved, announced or left
 * waiting: such a run is cancelled, as it is when `signal` is aborted.
 */
export async function runAgent(
  engine: Engine,
  agent: AgentDefinition,
  task: string,
  { signal, onStart }: { readonly signal: AbortSignal; onStart(id: string): void },
): Promise<Run> {
  const runs = runsOf(engine, [agent], { ...workerDepsOf(engine, { evaluation: true }), announce: undefined });
  const { id } = await runs.start(agent, { task });
  onStart(id);
  const cancel = () =>
    runs
      .cancel(id, { via: "cli" })
      .catch((error) => (error instanceof Fault && error.code === "conflict") || engine.report(error));
  signal.addEventListener("abort", cancel);
  try {
    if (signal.aborted) await cancel();
    const run = await runs.attend(id, 0);
    if (!hasEnded(run.status)) await cancel();
    return run;
  } finally {
    signal.removeEventListener("abort", cancel);
    await runs.workers.stop();
  }
}
