import { type Config, parseConfig } from "../config/config.ts";
import { Fault } from "../core/fault.ts";
import type { Engine } from "../engine/engine.ts";
import type { TurnRecord } from "../ledger/records.ts";
import { IN_MEMORY } from "../store/sqlite.ts";

/** What can't change while the process runs. */
const NEEDS_RESTART = {
  data_dir: ({ dataDir }: Engine) => dataDir,
  database_url: ({ config }: Engine) => config.database_url,
  "limits.body_mb": ({ config }: Engine) => config.limits.body_mb,
};

export type ReloadOptions = {
  /** Makes an engine from the config as it now is. */
  open(): Promise<Engine>;
  /** Hears of each reload, with the reason if it was refused. */
  onReload(refusal?: unknown): void;
};

/** The engine in force, and the requests in flight on it or on the ones that it replaced. */
export class Service {
  engine: Engine;
  readonly #inFlight = new Set<Promise<unknown>>();
  readonly #retiring = new Set<Promise<unknown>>();
  readonly #onTurn: (turn: TurnRecord) => void;
  readonly #reloadOptions?: ReloadOptions;
  #lastReload: Promise<unknown> = Promise.resolve();
  #draining = false;

  constructor(engine: Engine, onTurn: (turn: TurnRecord) => void, reloadOptions?: ReloadOptions) {
    this.#reloadOptions = reloadOptions;
    this.#onTurn = onTurn;
    this.engine = engine.observe(onTurn);
  }

  get load(): number {
    return this.#inFlight.size;
  }

  /** Throws an `overloaded` Fault if no further request may begin. */
  checkCapacity(): void {
    const limit = this.engine.config.limits.concurrent_turns;
    if (this.load < limit) return;
    const message = `The gateway is serving its limit of ${limit} requests at once (limits.concurrent_turns).`;
    throw new Fault("overloaded", message, { status: 503, retryAfterMs: 1000 });
  }

  /** `serving` must not reject. */
  track(serving: Promise<void>): void {
    this.#inFlight.add(serving);
    serving.then(() => this.#inFlight.delete(serving));
  }

  /** Books what crashes and edits of keys have left uncounted. A failing store is reported by the requests that meet it. */
  async catchUp(): Promise<void> {
    await Promise.allSettled([this.engine.recover(), this.engine.keys.countLateSpend()]);
  }

  /** Reads the config again. Rejects if it won't do. Reloads take turns, so the one read last ends up in force. */
  async reload(): Promise<void> {
    if (!this.#reloadOptions) throw new Fault("conflict", "This gateway was not started from a config file.");
    const { open, onReload } = this.#reloadOptions;
    const reloading = this.#lastReload.then(async () => this.replace(await open()));
    this.#lastReload = reloading.then(() => onReload(), onReload);
    return reloading;
  }

  /** New requests go to `next`. The old engine finishes what it began, and closes. Throws if `next` won't do. */
  async replace(next: Engine): Promise<void> {
    try {
      checkSuccessor(this.engine, next);
      // No turn may begin while another is unwritten, on either engine.
      await this.engine.ledger.catchUp();
      await next.store.open();
      if (this.#draining) throw new Fault("conflict", "The gateway is stopping.");
    } catch (error) {
      await next.close();
      throw error;
    }
    const old = this.engine;
    next.keys.lateSpend = old.keys.lateSpend;
    this.engine = next.observe(this.#onTurn);
    next.runs.workers.watch();
    old.caches.close();
    old.pruner.retire();
    next.pruner.serve();
    const retiring = Promise.all([old.runs.workers.stop(), ...this.#inFlight]).then(() => {
      this.engine.ledger.takeOver(old.ledger);
      return old.close();
    });
    this.#retiring.add(retiring);
    retiring.catch((error) => next.report(error)).finally(() => this.#retiring.delete(retiring));
  }

  /** Resolves when everything in flight is over. The engine in force stays open. */
  async drain(): Promise<void> {
    this.#draining = true;
    await this.engine.runs.workers.stop();
    await Promise.allSettled([...this.#inFlight, ...this.#retiring]);
  }
}

const isBlank = (config: Config) => JSON.stringify(config) === JSON.stringify(parseConfig({}));

function checkSuccessor(old: Engine, next: Engine): void {
  const [changed] = Object.entries(NEEDS_RESTART).find(([, read]) => read(next) !== read(old)) ?? [];
  if (changed) throw new Fault("invalid_config", `${changed}: changing it needs a restart.`);
  // A file is empty or cut short while an editor writes it, and what it then leaves out must not fall to its default.
  if (isBlank(next.config) && !isBlank(old.config))
    throw new Fault("invalid_config", "The config file is empty. To serve with no config, restart.");
  if (next.config.content.store && !old.config.content.store)
    throw new Fault("invalid_config", "content.store: turning it on needs a restart.");
  // An empty store has no keys, so the gateway would fall open.
  if (old.dataDir === IN_MEMORY && !old.config.database_url)
    throw new Fault("invalid_config", `data_dir: a reload would empty the store in ${IN_MEMORY}.`);
}
