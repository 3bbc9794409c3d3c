import type { Reply } from "../core/events.ts";
import { asFault, Fault, faultUnder } from "../core/fault.ts";
import type { Tally } from "../ledger/tally.ts";
import type { Redactor } from "../redact/redactor.ts";
import type { AgentDefinition } from "./agent.ts";
import type { AskModel, ModelQuestion } from "./asking.ts";
import type { Fact, RunSpending } from "./facts.ts";
import type { Lease } from "./lease.ts";
import { type Move, next, timeLimit } from "./next.ts";
import { editedNote } from "./prompts.ts";
import { review } from "./review.ts";
import type { RatedTool, Tools } from "./risk.ts";
import { execute, plan } from "./roles.ts";
import { spendingOf } from "./spending.ts";
import type { Approval, RunState } from "./state.ts";
import { toolsOf } from "./toolset.ts";

type OnBehalf = {
  readonly run: string;
  readonly owner: string;
  readonly signal: AbortSignal;
  /** The model is to be shown no credentials. */
  readonly masked: boolean;
  /** Called for every turn, failed ones too. */
  onTurn(tally: Tally): void;
};

/** What workers need from the rest of the gateway. */
export type WorkerDeps = {
  ask(question: ModelQuestion, onBehalf: OnBehalf): Promise<Reply>;
  /** What `ask` masks with. A text that is cut before that must be masked first. */
  readonly redact: Redactor;
  readonly approvalMs: number;
  /** Tells the operator's webhook of an approval. Resolves with whether it was delivered. */
  readonly announce?: (run: RunState, approval: Approval, signal: AbortSignal) => Promise<boolean>;
  report(error: unknown): void;
};

export type Job = {
  readonly lease: Lease;
  readonly agent: AgentDefinition;
  readonly owner: string;
  /** Aborted when the process is shutting down: the step in hand is finished, and no other begun. */
  readonly stopping: AbortSignal;
  /** The worker before this one died, or stalled. */
  readonly inherited: boolean;
  onEntry(): void;
  /** Called with what work cost whose fact could not be appended. */
  onLost(spending: RunSpending): Promise<unknown>;
};

/**
 * Moves a run on until it ends or waits for a person. It throws if the lease is lost or the store fails; the run is
 * then as after a crash, and whoever claims it next carries on from the journal.
 */
export async function work(job: Job, deps: WorkerDeps): Promise<void> {
  const { lease, agent, stopping, onEntry } = job;
  const { run } = lease;
  if (run.ending) return;
  const append = (fact: Fact, sync = false) => lease.append(fact, sync).then(onEntry);
  try {
    if (job.inherited && run.awaitsModel) await append({ type: "interrupted", cost_complete: false });
    const tools = await toolsOf(agent);
    const rules = { agent, tools, approvalMs: deps.approvalMs, announces: deps.announce !== undefined };
    while (!stopping.aborted) {
      const move = next(run, { ...rules, now: Date.now() });
      if (move.type === "wait") return await lease.release(run.pending ? Date.parse(run.pending.expires_at) : null);
      if (isFact(move)) await append(move, mustSurvivePowerCut(move, tools));
      lease.signal.throwIfAborted();
      if (move.type === "announce") await append(await announced(lease, deps));
      else if (!isFact(move) || move.type === "call_started") await metered(move, job, tools, deps);
    }
    await lease.release(0);
  } catch (error) {
    await append(failure(error, deps));
  }
}

/** The intent to cause an effect; and a question to a person, whose id would otherwise be reused for another. */
const mustSurvivePowerCut = (fact: Fact, tools: Tools): boolean =>
  fact.type === "approval_requested" || (fact.type === "call_started" && !tools.get(fact.tool)?.readOnly);

/** This is part of waiting for a person, so it takes none of the run's time, and their decision cuts it short. */
async function announced({ run, signal }: Lease, { announce }: WorkerDeps): Promise<Fact> {
  const approval = run.pending as Approval;
  return { type: "approval_announced", id: approval.id, delivered: (await announce?.(run, approval, signal)) === true };
}

/** Does a piece of work within the run's time limit, and appends its fact with what it took. */
async function metered(move: Move, job: Job, tools: Tools, deps: WorkerDeps): Promise<void> {
  const { lease, agent, owner } = job;
  const { run } = lease;
  const began = Date.now();
  const limit = new AbortController();
  const { signal } = limit;
  const leave = () => limit.abort(lease.signal.reason);
  const left = Math.max(0, agent.limits.minutes * 60_000 - run.ms);
  const timer = setTimeout(() => limit.abort(new Fault("timeout", timeLimit(agent))), left);
  lease.signal.addEventListener("abort", leave);
  const turns: Tally[] = [];
  const onBehalf = { run: run.id, owner, signal, onTurn: (tally: Tally) => turns.push(tally) };
  const ask: AskModel = (question) =>
    deps.ask(question, { ...onBehalf, masked: agent.masked || question.model !== agent.model }).catch((error) => {
      // A turn that is stopped knows only that its caller left, and not why.
      const { code, message, cause } = faultUnder(signal, error);
      throw new Fault(code, signal.aborted ? message : `${question.model} failed: ${message}`, { cause });
    });

  function perform(): Promise<Fact> {
    if (move.type === "call_started") return call(move, run, tools.get(move.tool) as RatedTool, signal);
    if (move.type === "review") return review(run, agent, ask, deps.redact);
    return (move.type === "plan" ? plan : execute)(run, agent, tools, ask);
  }

  try {
    const fact = await perform().catch((error) => failure(error, deps));
    await lease.append({ ...fact, ...spendingOf(turns), ms: Date.now() - began }, false);
    job.onEntry();
  } catch (error) {
    if (turns.length && lease.signal.aborted) await job.onLost(spendingOf(turns));
    throw error;
  } finally {
    clearTimeout(timer);
    lease.signal.removeEventListener("abort", leave);
  }
}

const isFact = (move: Move): move is Fact => !["plan", "execute", "review", "announce", "wait"].includes(move.type);

async function call(
  started: Fact & { type: "call_started" },
  run: RunState,
  tool: RatedTool,
  signal: AbortSignal,
): Promise<Fact> {
  const { text, isError = false } = await tool.call(started.arguments, signal);
  const edited = run.current?.edited;
  return {
    type: "call_finished",
    call_id: started.call_id,
    text: edited ? editedNote(edited, text) : text,
    is_error: isError,
  };
}

/** A failure of a model, a tool server or a tool's own checks ends the run. Losing the lease or the store doesn't. */
function failure(error: unknown, deps: WorkerDeps): Fact {
  const fault = asFault(error);
  if (fault.code === "aborted" || fault.code === "store_unavailable") throw fault;
  deps.report(fault);
  return { type: "ended", status: "failed", reason: fault.message };
}
