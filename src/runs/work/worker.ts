import type { Reply } from "../../core/events.ts";
import { asFault, Fault, faultUnder } from "../../core/fault.ts";
import type { ServerTool } from "../../core/server-tool.ts";
import type { Tally } from "../../ledger/tally.ts";
import type { Redactor } from "../../redact/redactor.ts";
import type { OutgoingEvent } from "../../webhooks/send.ts";
import type { AgentDefinition } from "../agent.ts";
import type { AskModel, ModelQuestion } from "../roles/asking.ts";
import { execute, plan } from "../roles/plan-and-execute.ts";
import { review } from "../roles/review.ts";
import type { Fact, FactOf, RunSpending } from "../state/facts.ts";
import type { Lease } from "../storage/lease.ts";
import type { Tools } from "../tools/risk.ts";
import { toolsOf } from "../tools/toolset.ts";
import { type Move, nextMove, timeLimitReason } from "./next.ts";
import { mayPass, Outage, pauseFor } from "./outage.ts";
import { spendingOf } from "./spending.ts";
import { callTool, requireReady, throwAsOutage } from "./tool-call.ts";
import { webhookEventOf } from "./webhook.ts";

type RunTurnOptions = {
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
  ask(question: ModelQuestion, options: RunTurnOptions): Promise<Reply>;
  /** What `ask` masks with. A text that is cut before that must be masked first. */
  readonly redact: Redactor;
  readonly approvalMs: number;
  /** Sends an event to the operator's webhook. Resolves with whether it was delivered. */
  readonly announce?: (event: OutgoingEvent, signal: AbortSignal) => Promise<boolean>;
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
  /** Called with the cost of work whose fact could not be appended. */
  onLost(spending: RunSpending): Promise<unknown>;
};

/** Moves one run on, for as long as it holds the run's lease. */
export class Worker {
  readonly #job: Job;
  readonly #deps: WorkerDeps;
  readonly #lease: Lease;
  #tools?: Tools;

  constructor(job: Job, deps: WorkerDeps) {
    this.#job = job;
    this.#deps = deps;
    this.#lease = job.lease;
  }

  /**
   * Works until the run ends or has to wait. Throws if the lease is lost or the store fails; the run is then as after
   * a crash, and whoever claims it next carries on from the journal.
   */
  async work(): Promise<void> {
    const { lease, agent, stopping, inherited } = this.#job;
    const { run } = lease;
    if (inherited && run.awaitsModel) await lease.append({ type: "interrupted", cost_complete: false });
    while (!stopping.aborted) {
      lease.signal.throwIfAborted();
      try {
        const move = await nextMove(run, {
          agent,
          tools: this.#tools,
          approvalMs: this.#deps.approvalMs,
          now: Date.now(),
        });
        if (move.kind === "wait") return await this.#announce().then(() => lease.release(move.until));
        await this.#make(move);
      } catch (error) {
        if (error === stopping.reason) break;
        if (run.ending) throw error;
        await lease.append(this.#factAfter(error));
      }
    }
    await lease.release(0);
  }

  async #make(move: Exclude<Move, { kind: "wait" }>): Promise<void> {
    const { agent } = this.#job;
    const { run } = this.#lease;
    const tools = this.#tools as Tools;
    switch (move.kind) {
      case "write":
        return this.#lease.append(move.fact, { sync: mustSurvivePowerCut(move.fact) });
      case "load_tools":
        this.#tools = await toolsOf(agent, run.start.tools).catch(throwAsOutage);
        return;
      case "call":
        return this.#call(move.started, tools.get(move.started.tool) as ServerTool);
      case "plan":
        return this.#measured((ask) => plan(run, agent, tools, ask));
      case "execute":
        return this.#measured((ask) => execute(run, agent, tools, ask));
      case "review":
        return this.#measured((ask) => review(run, agent, ask, this.#deps.redact));
      default:
        move satisfies never;
    }
  }

  async #call(started: FactOf<"call_started">, tool: ServerTool): Promise<void> {
    await requireReady(tool);
    // The intent to cause an effect is on disk before the effect.
    await this.#lease.append(started, { sync: !tool.readOnly });
    this.#lease.signal.throwIfAborted();
    await this.#measured((_ask, signal) => callTool(tool, started, this.#lease.run, signal));
  }

  /** Tells the webhook why the run waits, or that it has ended. A person's decision or a shutdown cuts this short. */
  async #announce(): Promise<void> {
    const { run, signal } = this.#lease;
    const { announce } = this.#deps;
    const event = announce && !run.announced && webhookEventOf(run);
    if (!event) return;
    const delivered = await announce(event, AbortSignal.any([signal, this.#job.stopping]));
    // Nothing follows the end in the journal. Releasing the run is what marks that event as sent.
    if (run.ending) return;
    await this.#lease.append(
      run.pending ? { type: "approval_announced", id: run.pending.id, delivered } : { type: "announced", delivered },
    );
  }

  /** Does a piece of work within the run's time limit, and appends its fact with the time and money that it took. */
  async #measured(work: (ask: AskModel, signal: AbortSignal) => Promise<Fact>): Promise<void> {
    const { lease, agent, onLost } = this.#job;
    const began = Date.now();
    const limit = new AbortController();
    const leave = () => limit.abort(lease.signal.reason);
    const left = Math.max(0, agent.limits.minutes * 60_000 - lease.run.ms);
    const timer = setTimeout(() => limit.abort(new Fault("timeout", timeLimitReason(agent))), left);
    lease.signal.addEventListener("abort", leave);
    const turns: Tally[] = [];
    try {
      const fact = await work(this.#asker(limit.signal, turns), limit.signal).catch((error) => this.#factAfter(error));
      // Time lost to an outage must not use up the run's own.
      const ms = fact.type === "paused" ? undefined : Date.now() - began;
      await lease.append({ ...fact, ...spendingOf(turns), ms });
    } catch (error) {
      if (turns.length && lease.signal.aborted) await onLost(spendingOf(turns));
      throw error;
    } finally {
      clearTimeout(timer);
      lease.signal.removeEventListener("abort", leave);
    }
  }

  /** Asks models for this run, and collects what each turn used in `turns`. */
  #asker(signal: AbortSignal, turns: Tally[]): AskModel {
    const { lease, agent, owner } = this.#job;
    const options = { run: lease.run.id, owner, signal, onTurn: (tally: Tally) => turns.push(tally) };
    return (question) =>
      this.#deps
        .ask(question, { ...options, masked: agent.masked || question.model !== agent.model })
        .catch((error) => {
          // A turn that is stopped knows only that its caller left. The signal knows why.
          const fault = faultUnder(signal, error);
          if (signal.aborted || isFatalToWorker(fault)) throw fault;
          const { code, retryAfterMs, cause } = fault;
          const message = `${question.model} failed: ${fault.message}`;
          if (mayPass(fault, question.model, lease.run)) throw new Outage({ code, message, retryAfterMs });
          throw new Fault(code, message, { cause });
        });
  }

  /** An outage pauses the run, and any other failure of a model or a tool's own checks ends it. */
  #factAfter(error: unknown): Fact {
    const { run } = this.#lease;
    if (error instanceof Outage) return pauseFor(error, run);
    const fault = asFault(error);
    if (isFatalToWorker(fault)) throw fault;
    this.#deps.report(fault);
    return { type: "ended", status: "failed", reason: run.withCallWarning(fault.message) };
  }
}

/** The worker has lost its lease or its store. That is no failure of the run's. */
const isFatalToWorker = ({ code }: Fault) => code === "aborted" || code === "store_unavailable";

/** These give out an id, which would be used again for something else if the entry were lost. */
const mustSurvivePowerCut = ({ type }: Fact): boolean => type === "approval_requested" || type === "call_started";
