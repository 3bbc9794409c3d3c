import { Fault } from "../core/fault.ts";
import type { Engine } from "../engine/engine.ts";
import type { TurnRecord } from "../ledger/records.ts";

/** What can't change while the process runs. */
const FIXED = {
  data_dir: ({ dataDir }: Engine) => dataDir,
  database_url: ({ config }: Engine) => config.database_url,
  "limits.body_mb": ({ config }: Engine) => config.limits.body_mb,
};

/** The engine in force, and the requests in flight on it or on the ones that it replaced. */
export class Service {
  engine: Engine;
  readonly #inFlight = new Set<Promise<unknown>>();
  readonly #retiring = new Set<Promise<unknown>>();
  readonly #onTurn: (turn: TurnRecord) => void;

  constructor(engine: Engine, onTurn: (turn: TurnRecord) => void) {
    this.#onTurn = onTurn;
    this.engine = engine.observe(onTurn);
  }

  get load(): number {
    return this.#inFlight.size;
  }

  /** `serving` must not reject. */
  track(serving: Promise<void>): void {
    this.#inFlight.add(serving);
    serving.then(() => this.#inFlight.delete(serving));
  }

  /** New requests go to `next`. The old engine finishes what it began, and closes. Throws if `next` won't do. */
  async replace(next: Engine): Promise<void> {
    const old = this.engine;
    const [changed] = Object.entries(FIXED).find(([, read]) => read(next) !== read(old)) ?? [];
    try {
      if (changed) throw new Fault("invalid_config", `${changed}: changing it needs a restart.`);
      await next.store.open();
    } catch (error) {
      await next.close();
      throw error;
    }
    this.engine = next.observe(this.#onTurn);
    next.runs.workers.watch();
    const retiring = Promise.all([old.runs.workers.stop(), ...this.#inFlight]).then(() => old.close());
    this.#retiring.add(retiring);
    retiring.catch((error) => next.report(error)).finally(() => this.#retiring.delete(retiring));
  }

  /** Resolves when everything in flight is over. The engine in force stays open. */
  async drain(): Promise<void> {
    await this.engine.runs.workers.stop();
    await Promise.allSettled([...this.#inFlight, ...this.#retiring]);
  }
}
