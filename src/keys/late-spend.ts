import type { Store } from "../store/store.ts";
import type { Caller } from "./caller.ts";
import type { KeySettings } from "./settings.ts";
import { countEarlierSpend } from "./spend.ts";

/**
 * A turn charges the budget that its key had when it began. If the key gets a budget or another period meanwhile, the
 * turn's cost reaches only the ledger, and this takes it from there.
 */
export class LateSpend {
  /** With the number of each one's requests, which shows if another ends during a count. */
  readonly #callers = new Map<Caller, number>();

  /** For a caller whose request is over, and in the ledger. */
  note(caller: Caller): void {
    if (caller.owner) this.#callers.set(caller, (this.#callers.get(caller) ?? 0) + 1);
  }

  /** Rejects if the store fails. What is not counted is kept for the next time. */
  async count(store: Store): Promise<void> {
    for (const [caller, requests] of [...this.#callers]) {
      const isFinal = await countIfEdited(store, caller);
      if (isFinal && this.#callers.get(caller) === requests) this.#callers.delete(caller);
    }
  }
}

/** False while the key has turns in flight, since what they have been charged so far can hide as much late spend. */
async function countIfEdited(store: Store, { owner, budget }: Caller): Promise<boolean> {
  const { settings } = await store.use((db) =>
    db.selectFrom("keys").select("settings").where("id", "=", owner).executeTakeFirstOrThrow(),
  );
  const { budget_usd, budget_period }: KeySettings = JSON.parse(settings);
  if (budget_usd == null || budget_period === budget?.period) return true;
  const { reserved } = await store.transaction((db) => countEarlierSpend(db, owner, budget_period));
  return reserved === 0;
}
