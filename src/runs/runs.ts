import * as z from "zod";
import { anObject, check } from "../core/check.ts";
import { Fault, invalid } from "../core/fault.ts";
import { newId } from "../core/ids.ts";
import type { Store } from "../store/store.ts";
import type { AgentDefinition } from "./agent.ts";
import type { Entry } from "./facts.ts";
import { Journal, type RunRow, runFilter, type Scope } from "./journal.ts";
import { chooseMode, MODES } from "./modes.ts";
import { PLAN_DENIED, runOfApproval } from "./next.ts";
import { reaches } from "./risk.ts";
import { type Approval, RunState } from "./state.ts";
import { checkRisks, toolsOf } from "./toolset.ts";
import { isPaused, isWorking, type Run, viewOf } from "./view.ts";
import type { WorkerDeps } from "./worker.ts";
import { Workers } from "./workers.ts";

const MAX_TEXT = 200_000;
const words = z.string().trim().min(1, "expected some text").max(MAX_TEXT);

export const startSchema = z.strictObject({ agent: z.string(), task: z.string() });

const decisionSchema = z.strictObject({
  decision: z.enum(["approve", "deny"]),
  arguments: anObject.optional(),
  note: z.string().max(2000).optional(),
});
export type Decision = z.infer<typeof decisionSchema>;

const conflict = (message: string) => new Fault("conflict", message);

/** Planned runs, for every way in. Where a method takes an `owner`, another owner's run is not found. */
export class Runs {
  readonly workers: Workers;
  readonly #journal: Journal;
  readonly #agents = new Map<string, AgentDefinition>();

  constructor(store: Store, agents: readonly AgentDefinition[], deps: WorkerDeps) {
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

  /** Writes the run down. A watching process, or `attend`, then works on it. */
  async start(agent: AgentDefinition, given: unknown, owner = ""): Promise<Run> {
    const task = check(words, given, "task");
    const tools = await toolsOf(agent);
    checkRisks(agent, tools);
    const risky = [...tools.values()].filter(({ risk }) => reaches(risk, agent.approve_from)).map(({ name }) => name);
    const mode = check(
      z.enum(MODES),
      agent.mode === "auto" ? await (agent.choose ?? chooseMode)(task, risky) : agent.mode,
      "mode",
    );
    const lessons = agent.lessons ? await this.#journal.lessons(owner, agent.id) : [];
    const first: Entry = {
      seq: 1,
      at: new Date().toISOString(),
      type: "started",
      agent: agent.name,
      task,
      mode,
      lessons,
    };
    const run = new RunState(newId("run"), [first]);
    await this.#journal.create({ id: run.id, owner, agent: agent.id }, run.status, first);
    this.workers.changed(run.id);
    return viewOf(run);
  }

  async get(id: string, owner?: string): Promise<Run> {
    await this.#journal.find(id, owner);
    return viewOf(await this.#journal.read(id));
  }

  async list(filter: unknown, scope: Scope = {}): Promise<Run[]> {
    const rows = await this.#journal.list(check(runFilter, filter), scope);
    return Promise.all(rows.map(({ id }) => this.#journal.read(id).then(viewOf)));
  }

  async answer(id: string, given: unknown, owner?: string): Promise<Run> {
    const text = check(words, given, "text");
    return this.#intervene(await this.#journal.find(id, owner), ({ status }) => {
      if (status !== "needs_input") throw conflict(`The run has no open questions; its status is ${status}.`);
      return { type: "answered", text };
    });
  }

  async cancel(id: string, owner?: string): Promise<Run> {
    return this.#intervene(await this.#journal.find(id, owner), ({ ending, current, awaitsModel }) => {
      if (ending) throw conflict(`The run is ${ending.status} already.`);
      const midCall = current?.started ? ` A call to ${current.name} had begun, and may have had its effect.` : "";
      const reason = `A person cancelled the run.${midCall}`;
      return { type: "ended", status: "cancelled", reason, cost_complete: awaitsModel ? false : undefined };
    });
  }

  /** Only the operator may call this: no client key and no tool reaches it. */
  async decide(id: string, given: unknown): Promise<Approval & { readonly run: string }> {
    check(z.string(), id, "id");
    const { decision, arguments: edited, note } = check(decisionSchema, given);
    const missing = new Fault(
      "not_found",
      `No approval has the id ${JSON.stringify(id.slice(0, 100))}. A waiting run shows its own: conferee runs show RUN`,
    );
    const row = await this.#journal
      .find(runOfApproval(id))
      .catch((error) => Promise.reject(error.code === "not_found" ? missing : error));
    const run = await this.#intervene(row, async ({ approvals }) => {
      const approval = approvals.get(id);
      if (!approval) throw missing;
      const status =
        approval.status === "pending" && Date.parse(approval.expires_at) <= Date.now() ? "expired" : approval.status;
      if (status !== "pending") throw conflict(`This approval is ${status} already.`);
      if (edited && (approval.kind !== "call" || decision === "deny"))
        throw invalid("arguments", "only a call that is being approved can be edited");
      const tool = edited && (await toolsOf(this.#agentOf(row))).get(String(approval.tool));
      const wrong = edited && (tool ? tool.check(edited) : "it is no longer offered");
      if (wrong) throw invalid("arguments", `they don't fit ${approval.tool}: ${wrong}`);
      return {
        type: "approval_decided",
        id,
        status: decision === "approve" ? "approved" : "denied",
        edited_arguments: edited,
        note,
      };
    });
    const decided = run.approvals.find((approval) => approval.id === id) as Approval;
    // This needs no worker, and there may be none.
    if (decided.kind === "plan" && decision === "deny")
      await this.#intervene(row, ({ ending }) => (ending ? undefined : PLAN_DENIED));
    return { ...decided, run: run.id };
  }

  /** Resolves once the run has ended or waits for a person, working on it here unless another process is. */
  async attend(id: string): Promise<Run> {
    for (let row = await this.#journal.find(id); !this.workers.stopping.aborted; ) {
      if (row.wake_at !== null) this.#agentOf(row);
      await this.workers.take(row);
      row = await this.#journal.find(id);
      if (!isWorking(row.status)) break;
      await this.workers.nextChange(id);
    }
    return this.get(id);
  }

  /** The journal's entries after `seq`, as they are written, until the run ends or `signal` is aborted. */
  async *follow(id: string, after: number, signal: AbortSignal): AsyncGenerator<readonly Entry[]> {
    for (let seq = after; ; ) {
      const changing = this.workers.nextChange(id, signal);
      const leaving = signal.aborted || this.workers.stopping.aborted;
      const { status } = await this.#journal.find(id);
      const entries = await this.#journal.entries(id, seq);
      yield entries;
      if (leaving || !(isWorking(status) || isPaused(status))) return;
      seq = entries.at(-1)?.seq ?? seq;
      await changing;
    }
  }

  #agentOf({ agent: id }: RunRow): AgentDefinition {
    const agent = this.#agents.get(id);
    if (!agent)
      throw new Fault(
        "not_found",
        `This run's agent, ${id.replace(/@.*/, "")}, is defined elsewhere. Use the config or program that started it.`,
      );
    return agent;
  }

  /** Appends a person's word. */
  async #intervene({ id }: RunRow, factFor: Parameters<Journal["amend"]>[1]): Promise<Run> {
    const run = await this.#journal.amend(id, factFor);
    this.workers.changed(id);
    return viewOf(run);
  }
}
