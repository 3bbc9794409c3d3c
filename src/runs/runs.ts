import * as z from "zod";
import { check } from "../core/check.ts";
import { Fault } from "../core/fault.ts";
import { newId } from "../core/ids.ts";
import type { Store } from "../store/store.ts";
import type { Actor } from "./actor.ts";
import type { AgentDefinition } from "./agent.ts";
import { runOfApproval } from "./ids.ts";
import {
  answerFact,
  answerSchema,
  callerResultFact,
  cancelFact,
  decisionFact,
  decisionSchema,
  resultSchema,
} from "./interventions.ts";
import type { Plan } from "./roles/plan.ts";
import { startFact } from "./start.ts";
import { type Approval, describeApproval } from "./state/approval.ts";
import type { Entry } from "./state/facts.ts";
import { RunState } from "./state/state.ts";
import { hasEnded, isWorking } from "./state/status.ts";
import { type Run, viewOf } from "./state/view.ts";
import { type EntryListener, Journal, type RunRow, type Scope } from "./storage/journal.ts";
import { latestLessons } from "./storage/lessons.ts";
import { findRuns, runFilter } from "./storage/listing.ts";
import { toolsOf } from "./tools/toolset.ts";
import { PLAN_DENIED } from "./work/next.ts";
import { missingAgentReason } from "./work/orphans.ts";
import type { WorkerDeps } from "./work/worker.ts";
import { Workers } from "./work/workers.ts";

/** With waits that double from a second, this sits out about a minute of an outage. */
const LONGEST_ATTENDED_WAIT_MS = 40_000;

/** An approval, with what someone needs in order to decide it. */
export type ApprovalDetails = Approval &
  Pick<Run, "agent" | "task" | "metadata"> & {
    readonly run: string;
    /** The plan that a `plan` approval is about. */
    readonly plan?: Plan;
    /** What has become of it, as a sentence. */
    readonly summary: string;
  };

/** Planned runs, for the API, the library and the command line. A run outside a method's `scope` is not found. */
export class Runs {
  readonly workers: Workers;
  readonly #store: Store;
  readonly #journal: Journal;
  readonly #announces: boolean;
  readonly #agents = new Map<string, AgentDefinition>();

  constructor(store: Store, agents: readonly AgentDefinition[], deps: WorkerDeps) {
    this.#store = store;
    this.#announces = deps.announce !== undefined;
    this.#journal = new Journal(store);
    for (const agent of agents) this.#agents.set(agent.id, agent);
    this.workers = new Workers(this.#journal, this.#agents, deps);
  }

  /** The agent of this name, or the only one. */
  agent(name: string | undefined): AgentDefinition {
    const all = [...this.#agents.values()];
    const agent = name === undefined && all.length === 1 ? all[0] : all.find((each) => each.name === name);
    if (agent) return agent;
    const known = all.length
      ? `Name one of these: ${all.map((each) => each.name).join(", ")}.`
      : "Add one under agents in the config.";
    throw new Fault(
      "not_found",
      `${name === undefined ? "No agent was chosen" : `There is no agent ${JSON.stringify(name.slice(0, 100))}`}. ${known}`,
      { param: "agent" },
    );
  }

  /** The agent that a run belongs to. Throws `not_found` if this process doesn't have it. */
  async agentOf(id: string): Promise<AgentDefinition> {
    return this.#agentOf(await this.#journal.find(id));
  }

  /** The listener hears each entry that this process writes. */
  observe(listener: EntryListener): void {
    this.#journal.observe(listener);
  }

  /** Writes down a run of `{task, metadata?, tools?}`. A watching process, or `attend`, then works on it. */
  async start(agent: AgentDefinition, request: unknown, owner = ""): Promise<Run> {
    const lessons = agent.lessons ? await latestLessons(this.#store, owner, agent.id) : [];
    const fact = await startFact(agent, request, lessons);
    const first: Entry = { seq: 1, at: new Date().toISOString(), ...fact, has_webhook: this.#announces || undefined };
    const run = new RunState(newId("run"), [first]);
    await this.#journal.create({ id: run.id, owner, agent: agent.id }, run.status, first);
    this.workers.changed(run.id);
    return viewOf(run);
  }

  async get(id: string, scope: Scope = {}): Promise<Run> {
    await this.#find(id, scope);
    return viewOf(await this.#journal.read(id));
  }

  async list(filter: unknown, scope: Scope = {}): Promise<Run[]> {
    const ids = await findRuns(this.#store, check(runFilter, filter), scope);
    return Promise.all(ids.map((id) => this.#journal.read(id).then(viewOf)));
  }

  /** Answers the open question with `{text, question_id?, by?}`. */
  async answer(id: string, given: unknown, actor: Actor, scope: Scope = {}): Promise<Run> {
    const answer = check(answerSchema, given);
    return viewOf(await this.#intervene(id, scope, (run) => answerFact(run, answer, actor)));
  }

  /** Takes `{call, output, is_error?}` for a call that the caller ran. */
  async takeResult(id: string, given: unknown, scope: Scope = {}): Promise<Run> {
    const result = check(resultSchema, given);
    return viewOf(await this.#intervene(id, scope, (run) => callerResultFact(run, result)));
  }

  async cancel(id: string, actor: Actor, scope: Scope = {}): Promise<Run> {
    return viewOf(await this.#intervene(id, scope, (run) => cancelFact(run, actor)));
  }

  /** Has a run that is waiting out an outage try again now. Any other run is left as it is. */
  async resume(id: string, scope: Scope = {}): Promise<Run> {
    return viewOf(await this.#intervene(id, scope, ({ pause }) => (pause?.retry_at ? { type: "resumed" } : undefined)));
  }

  async approval(id: string): Promise<ApprovalDetails> {
    const row = await this.#rowOfApproval(id, {});
    return detailsOf(await this.#journal.read(row.id), id);
  }

  /** For the operator and approvers' keys alone: no ordinary key and no tool may reach this. */
  async decide(id: string, given: unknown, actor: Actor, scope: Scope = {}): Promise<ApprovalDetails> {
    const row = await this.#rowOfApproval(id, scope);
    const decision = check(decisionSchema, given);
    if (actor.key && actor.key === row.owner)
      throw new Fault("forbidden", "The key that started a run can't decide its approvals.");
    const run = await this.#intervene(row.id, scope, (state) =>
      decisionFact(detailsOf(state, id), decision, actor, () => toolsOf(this.#agentOf(row), state.start.tools)),
    );
    const decided = detailsOf(run, id);
    // A denied plan ends the run here, since there may be no worker to do it.
    if (decided.kind === "plan" && decided.status === "denied")
      await this.#intervene(row.id, scope, ({ ending }) => (ending ? undefined : PLAN_DENIED));
    return decided;
  }

  /**
   * Works on a run here, unless another process is. Resolves once it has ended, waits for a person or the caller, or
   * is paused until more than `longestWaitMs` from now.
   */
  async attend(id: string, longestWaitMs = LONGEST_ATTENDED_WAIT_MS): Promise<Run> {
    let row = await this.#journal.find(id);
    while (!this.workers.stopping.aborted) {
      if (row.wake_at !== null && !hasEnded(row.status)) this.#agentOf(row);
      await this.workers.take(row);
      row = await this.#journal.find(id);
      const goesOnSoon = row.status === "paused" && Number(row.wake_at) <= Date.now() + longestWaitMs;
      if (!isWorking(row.status) && !goesOnSoon) break;
      await this.workers.nextChange(id);
    }
    // A run that was cancelled under its worker has yet to tell the webhook.
    if (hasEnded(row.status) && row.wake_at === 0) await this.workers.take(row);
    return this.get(id);
  }

  /** The journal's entries after `seq`, as they are written, until the run ends or `signal` is aborted. */
  async *follow(id: string, after: number, signal: AbortSignal): AsyncGenerator<readonly Entry[]> {
    for (let seq = after; ; ) {
      const changing = this.workers.nextChange(id, signal);
      const leaving = signal.aborted || this.workers.stopping.aborted;
      const { status } = await this.#journal.find(id);
      const entries = await this.#journal.entries(id, seq);
      yield entries.map((entry) => ("images" in entry ? { ...entry, images: undefined } : entry));
      if (leaving || hasEnded(status)) return;
      seq = entries.at(-1)?.seq ?? seq;
      await changing;
    }
  }

  async #find(id: string, { owner, agent }: Scope): Promise<RunRow> {
    const row = await this.#journal.find(id, owner);
    if (agent !== undefined && agent !== row.agent) throw new Fault("not_found", missingAgentReason(row));
    return row;
  }

  async #rowOfApproval(id: string, scope: Scope): Promise<RunRow> {
    check(z.string(), id, "id");
    await this.#journal.find(runOfApproval(id)).catch((error) => {
      throw error.code === "not_found" ? noSuchApproval(id) : error;
    });
    return this.#find(runOfApproval(id), scope);
  }

  #agentOf(row: RunRow): AgentDefinition {
    const agent = this.#agents.get(row.agent);
    if (!agent) throw new Fault("not_found", missingAgentReason(row));
    return agent;
  }

  /** Appends a fact from outside the run's worker. */
  async #intervene(id: string, scope: Scope, factFor: Parameters<Journal["appendUnleased"]>[1]): Promise<RunState> {
    await this.#find(id, scope);
    const run = await this.#journal.appendUnleased(id, factFor, this.#announces);
    this.workers.changed(id);
    return run;
  }
}

const noSuchApproval = (id: string) =>
  new Fault(
    "not_found",
    `No approval has the id ${JSON.stringify(id.slice(0, 100))}. A waiting run shows its own: conferee runs show RUN`,
  );

function detailsOf(run: RunState, id: string): ApprovalDetails {
  const approval = run.approvals.get(id);
  if (!approval) throw noSuchApproval(id);
  const { agent, task, metadata = {} } = run.start;
  const plan = approval.kind === "plan" ? run.revisions[approval.revision - 1]?.plan : undefined;
  return { ...approval, run: run.id, agent, task, metadata, plan, summary: describeApproval(approval) };
}
