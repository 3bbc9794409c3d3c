import { type PruneOptions, prune, pruneRuns } from "./prune.ts";
import type { Retention } from "./retention.ts";
import type { Store } from "./store.ts";

const EVERY_MS = 600_000;
const CLOSING_MS = 500;

type Rule = Pick<PruneOptions, "retention" | "agents">;

/**
 * Applies a config's retention, and does nothing until the config is put to work. In the default folder each config
 * states its retention in `homes`, so whichever is running prunes every config's rows by that config's own rule.
 */
export class Pruner {
  readonly #store: Store;
  readonly #own: Rule;
  readonly #report: (error: unknown) => void;
  readonly #closing = new AbortController();
  #timer?: NodeJS.Timeout;
  #working: Promise<void> = Promise.resolve();
  #registered = false;
  #passes = 0;
  /** When the serving process started. A run that ended before then has no caller still waiting to read it here. */
  #servingSince = 0;
  /** The conversations of this process since it last pruned, if it stores no content. Some may be runs. */
  readonly #recent = new Set<string>();

  constructor(store: Store, retention: Retention, agents: readonly string[], report: (error: unknown) => void) {
    this.#store = store;
    this.#own = { retention, agents };
    this.#report = report;
  }

  /** For a gateway: prunes now, and every ten minutes. */
  serve(): void {
    this.#servingSince = Math.floor(performance.timeOrigin);
    this.#schedule();
    void this.prune();
  }

  /**
   * For any process that stores content. It may be gone in a moment, so it prunes its own rows at once. It leaves a
   * named store alone at first, since there its rows can't be told from a gateway's.
   */
  noteUse(conversation?: string): void {
    if (conversation && !this.#own.retention.content) this.#recent.add(conversation);
    if (this.#timer || this.#closing.signal.aborted) return;
    this.#schedule();
    if (this.#own.retention.home !== null) void this.#queue(() => this.#apply(this.#own));
  }

  /** Never rejects. */
  prune(): Promise<void> {
    return this.#queue(async () => {
      for (const rule of await this.#rules()) await this.#apply(rule);
      this.#passes += 1;
      this.#recent.clear();
    });
  }

  /** For a config that another has replaced, and that must prune nothing more. */
  retire(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#closing.abort();
  }

  /** Without content storage, a run that this process brought to its end doesn't outlast it. */
  async close(): Promise<void> {
    if (this.#timer && this.#recent.size)
      void this.#queue(async () => {
        if (await pruneRuns(this.#store, this.#own, [...this.#recent])) await this.#store.scrub();
      });
    // Pruning gets a moment to finish, or a store that only short commands use would never be pruned.
    const deadline = setTimeout(() => this.retire(), CLOSING_MS);
    await this.#working;
    clearTimeout(deadline);
    this.retire();
  }

  #schedule(): void {
    this.#timer ??= setInterval(() => this.prune(), EVERY_MS).unref();
  }

  #queue(work: () => Promise<void>): Promise<void> {
    this.#working = this.#working
      .then(() => this.#register())
      .then(work)
      .catch(this.#report);
    return this.#working;
  }

  #apply(rule: Rule): Promise<void> {
    const isOwn = rule.retention.home === this.#own.retention.home;
    const runsEndedBy = Math.max(Date.now() - EVERY_MS, isOwn ? this.#servingSince : 0);
    // After a reload, the old config may still be storing content during the first pass. The second catches that.
    const thorough = this.#passes < 2;
    return prune(this.#store, { ...rule, runsEndedBy, thorough, signal: this.#closing.signal });
  }

  async #register(): Promise<void> {
    const { retention, agents } = this.#own;
    if (retention.home === null || this.#registered) return;
    const { home: id, content, ms } = retention;
    const row = { id, content: Number(content), keep_ms: ms, agents: JSON.stringify(agents), until: null };
    await this.#store.use((db) =>
      db
        .insertInto("homes")
        .values(row)
        .onConflict((conflict) => conflict.column("id").doUpdateSet(row))
        .execute(),
    );
    this.#registered = true;
  }

  /** Rows that name no config go by the most lenient rule of all. */
  async #rules(): Promise<Rule[]> {
    if (this.#own.retention.home === null) return [this.#own];
    const homes = await this.#store.use((db) => db.selectFrom("homes").selectAll().execute());
    const rules = homes
      .filter(({ until }) => until === null || until > Date.now())
      .map(({ id, content, keep_ms, agents }) => ({
        retention: { content: content === 1, ms: keep_ms, home: id },
        agents: JSON.parse(agents),
      }));
    const content = rules.some(({ retention }) => retention.content);
    const ms = Math.max(...rules.map(({ retention }) => retention.ms));
    return [...rules, { retention: { content, ms, home: null } }];
  }
}
