import { EventEmitter, once } from "node:events";
import type { AgentDefinition } from "../agent.ts";
import type { Journal, RunRow } from "../storage/journal.ts";
import { Lease } from "../storage/lease.ts";
import { pauseOrphans } from "./orphans.ts";
import { webhookEventOf } from "./webhook.ts";
import { type Job, Worker, type WorkerDeps } from "./worker.ts";

/** How often the store is checked for what other processes have done. */
const POLL_MS = 500;
const ORPHAN_CHECK_MS = 1500;
/** Further runs wait their turn. */
const MAX_WORKING = 64;

type Working = { lease?: Lease; readonly done: Promise<void> };

/** This process's workers. */
export class Workers {
  readonly #journal: Journal;
  readonly #agents: ReadonlyMap<string, AgentDefinition>;
  readonly #deps: WorkerDeps;
  readonly #working = new Map<string, Working>();
  readonly #stopping = new AbortController();
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #poller?: NodeJS.Timeout;
  #orphanChecker?: NodeJS.Timeout;
  #orphanCheck?: Promise<void>;

  /** `agents` are by id. */
  constructor(journal: Journal, agents: ReadonlyMap<string, AgentDefinition>, deps: WorkerDeps) {
    this.#journal = journal;
    this.#agents = agents;
    this.#deps = deps;
    journal.observe((id) => this.#changes.emit(id));
  }

  /** Aborted once the workers have been told to stop. */
  get stopping(): AbortSignal {
    return this.#stopping.signal;
  }

  /** From now on, takes up every run of its agents that is due: new, decided, done waiting, or left by a dead worker. */
  watch(): void {
    if (this.#agents.size) this.#poller ??= setInterval(() => this.#poll(), POLL_MS);
    this.#orphanChecker ??= setInterval(() => {
      this.#orphanCheck ??= this.#pauseOrphans()
        // A store that is down is reported by the work that needs it.
        .catch((error) => void (error.code === "store_unavailable" || this.#deps.report(error)))
        .finally(() => {
          this.#orphanCheck = undefined;
        });
    }, ORPHAN_CHECK_MS);
  }

  /** Works on a run if it is due. Resolves when this process has stopped working on it, and never rejects. */
  take(row: RunRow): Promise<void> {
    const agent = this.#agents.get(row.agent);
    const known = this.#working.get(row.id);
    if (known || !agent || this.stopping.aborted) return known?.done ?? Promise.resolve();
    const done = this.#work(row, agent)
      .catch((error) => this.#deps.report(error))
      .finally(() => this.#leave(row.id));
    this.#working.set(row.id, { done });
    return done;
  }

  /** Says that a run was changed from outside its worker. */
  changed(id: string): void {
    void this.#working.get(id)?.lease?.renew();
    if (this.#poller) void this.#poll();
  }

  /** Resolves when the run changes in this process, or after a short while, since another process may change it. */
  async nextChange(id: string, signal?: AbortSignal): Promise<void> {
    const waiting = new AbortController();
    const stop = () => waiting.abort();
    const timer = setTimeout(stop, signal?.aborted ? 0 : POLL_MS);
    signal?.addEventListener("abort", stop);
    await once(this.#changes, id, { signal: waiting.signal }).catch(() => {});
    clearTimeout(timer);
    signal?.removeEventListener("abort", stop);
  }

  /** Lets each worker finish its step, and frees their runs for others. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    clearInterval(this.#poller);
    clearInterval(this.#orphanChecker);
    this.#poller = undefined;
    await Promise.all([this.#orphanCheck, ...[...this.#working.values()].map(({ done }) => done)]);
  }

  /** A run that was changed under its worker may be due again at once. */
  #leave(id: string): void {
    const overtaken = this.#working.get(id)?.lease?.signal.aborted;
    this.#working.delete(id);
    if (overtaken) this.changed(id);
  }

  async #poll(): Promise<void> {
    const due = await this.#journal
      .due([...this.#agents.keys()], MAX_WORKING)
      .catch((error) => this.#deps.report(error));
    for (const row of due ?? []) if (this.#working.size < MAX_WORKING) void this.take(row);
  }

  /** Configs can share a store, and the webhook hears only of this config's runs, whose agents' ids end alike. */
  async #pauseOrphans(): Promise<void> {
    const agents = [...this.#agents.keys()];
    const homeOf = (agent: string) => agent.split("@")[1];
    for (const [row, run] of await pauseOrphans(this.#journal, agents)) {
      const event = agents.some((agent) => homeOf(agent) === homeOf(row.agent)) && webhookEventOf(run);
      if (event) await this.#deps.announce?.(event, this.stopping).catch(() => {});
    }
  }

  async #work({ id, owner, wake_at }: RunRow, agent: AgentDefinition): Promise<void> {
    const lease = await Lease.claim(this.#journal, id);
    if (!lease) return;
    Object.assign(this.#working.get(id) as Working, { lease });
    const job: Job = {
      lease,
      agent,
      owner,
      stopping: this.stopping,
      inherited: Boolean(wake_at),
      // Only after the end: before it, appending would take the run from the worker that has it now.
      onLost: (spending) =>
        this.#journal.appendUnleased(
          id,
          ({ ending }) => ending && { type: "interrupted", ...spending },
          this.#deps.announce !== undefined,
        ),
    };
    await new Worker(job, this.#deps).work().finally(() => lease.drop());
  }
}
