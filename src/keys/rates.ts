import { sql } from "kysely";
import { Fault } from "../core/fault.ts";
import { MINUTE_MS } from "../core/time.ts";
import type { Store } from "../store/store.ts";
import type { Caller } from "./caller.ts";

type CountQuery = { owner: string; now: number; minuteAgo: number };
type Window = { window_at: number; window_count: number };

/** Keys' rates. One statement counts a request and reads the count, so racing replicas are safe. */
export class Rates {
  readonly #store: Store;
  readonly #count;

  constructor(store: Store) {
    this.#store = store;
    this.#count = store.statement<CountQuery, Window>((db, { owner, now, minuteAgo }) =>
      db
        .updateTable("keys")
        .set({
          window_at: sql`case when window_at <= ${minuteAgo} then ${now} else window_at end`,
          window_count: sql`case when window_at <= ${minuteAgo} then 1 else window_count + 1 end`,
        })
        .where("id", "=", owner)
        .returning(["window_at", "window_count"]),
    );
  }

  /** Throws a `rate_limited` Fault if this request is over its key's rate. */
  async count({ owner, rpm }: Caller): Promise<void> {
    if (rpm === undefined) return;
    const now = Date.now();
    const query = { owner, now, minuteAgo: now - MINUTE_MS };
    const [{ window_at, window_count }] = (await this.#store.use((db) => this.#count(db, query))) as [Window];
    if (window_count <= rpm) return;
    throw new Fault("rate_limited", `This key is limited to ${rpm} requests a minute.`, {
      retryAfterMs: window_at + MINUTE_MS - now,
    });
  }
}
