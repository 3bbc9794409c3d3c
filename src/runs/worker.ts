import type { Reply } from "../core/events.ts";
import { asFault, Fault } from "../core/fault.ts";
import type { Agent } from "./agent.ts";
import type { Ask, Question } from "./asking.ts";
import type { Fact, Spending } from "./facts.ts";
import type { Lease } from "./lease.ts";
import { type Move, next, timeLimit } from "./next.ts";
import type { Tools } from "./plan.ts";
import { editedNote, PLAN_TOOL } from "./prompts.ts";
import { review } from "./review.ts";
import { type RatedTool, rate } from "./risk.ts";
import { execute, plan } from "./roles.ts";
import type { Approval, RunState } from "./state.ts";

export type OnBehalf = {
  readonly run: string;
  readonly owner: string;
  readonly signal: AbortSignal;
  /** Called for every turn, failed ones too. */
  onCost(usd: number, complete: boolean): void;
};

/** What workers need from the rest of the gateway. */
export type Workplace = {
  ask(question: Question, onBehalf: OnBehalf): Promise<Reply>;
  readonly approvalMs: number;
  /** Tells the operator's webhook of an approval. Resolves with whether it was delivered. */
  readonly announce?: (run: RunState, approval: Approval) => Promise<boolean>;
  report(error: unknown): void;
};

export type Job = {
  readonly lease: Lease;
  readonly agent: Agent;
  readonly owner: string;
  /** Aborted when the process is shutting down: the step in hand is finished, and no other begun. */
  readonly stopping: AbortSignal;
  onEntry(): void;
};

export async function toolsOf(agent: Agent): Promise<Tools> {
  const tools = new Map((await agent.tools()).map((tool) => [tool.name, rate(tool, agent.risk)]));
  if (tools.has(PLAN_TOOL))
    throw new Fault("invalid_config", `No tool can be named ${PLAN_TOOL}, which is how a plan is submitted.`);
  return tools;
}

/**
 * Moves a run on until it ends or waits for a person. It throws if the lease is lost or the store fails; the run is
 * then as after a crash, and whoever claims it next carries on from the journal.
 */
export async function work({ lease, agent, owner, stopping, onEntry }: Job, workplace: Workplace): Promise<void> {
  const { run } = lease;
  const append = (fact: Fact) => lease.append(fact).then(onEntry);
  const tools = await toolsOf(agent).catch((error) => append(failure(error, workplace)));
  if (!tools) return;
  const rules = { agent, tools, approvalMs: workplace.approvalMs, announces: workplace.announce !== undefined };

  async function perform(move: Move, signal: AbortSignal, ask: Ask): Promise<Fact> {
    if (move.type === "call_started") return call(move, run, tools?.get(move.tool) as RatedTool, signal);
    if (move.type === "review") return review(run, agent, ask);
    if (move.type !== "announce") return (move.type === "plan" ? plan : execute)(run, agent, rules.tools, ask);
    const approval = run.pending as Approval;
    return {
      type: "approval_announced",
      id: approval.id,
      delivered: (await workplace.announce?.(run, approval)) === true,
    };
  }

  /** Does a piece of work within the run's time limit, and adds what it took to its fact. */
  async function metered(move: Move): Promise<Fact> {
    const began = Date.now();
    const limit = new AbortController();
    const leave = () => limit.abort(lease.signal.reason);
    const timer = setTimeout(
      () => limit.abort(new Fault("timeout", timeLimit(agent))),
      Math.max(0, agent.limits.minutes * 60_000 - run.ms),
    );
    lease.signal.addEventListener("abort", leave);
    let spending: Spending = {};
    const onCost = (usd: number, complete: boolean) => {
      spending = {
        cost_usd: (spending.cost_usd ?? 0) + usd,
        cost_complete: complete && spending.cost_complete !== false,
      };
    };
    try {
      const ask: Ask = (question) => workplace.ask(question, { run: run.id, owner, signal: limit.signal, onCost });
      const fact = await perform(move, limit.signal, ask).catch((error) => failure(error, workplace));
      return { ...fact, ...spending, ms: Date.now() - began };
    } finally {
      clearTimeout(timer);
      lease.signal.removeEventListener("abort", leave);
    }
  }

  while (!stopping.aborted) {
    const move = next(run, { ...rules, now: Date.now() });
    if (move.type === "wait") return lease.release(run.pending ? Date.parse(run.pending.expires_at) : null);
    // The intent to call is on disk before the call is made.
    if (isFact(move)) await append(move);
    lease.signal.throwIfAborted();
    if (!isFact(move) || move.type === "call_started") await append(await metered(move));
  }
  await lease.release(0);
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

/** A model's or a tool server's failure ends the run. Losing the lease or the store doesn't. */
function failure(error: unknown, workplace: Workplace): Fact {
  const fault = asFault(error);
  if (fault.code === "aborted" || fault.code === "store_unavailable") throw fault;
  workplace.report(fault);
  return { type: "ended", status: "failed", reason: fault.message };
}
