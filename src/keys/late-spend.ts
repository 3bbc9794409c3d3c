import type { Store } from "../store/store.ts";
import type { Caller, KeyBudget, Period } from "./caller.ts";
import type { KeySettings } from "./settings.ts";
import { countEarlierSpend } from "./spend.ts";

/** A key, with the budget that it had when some work began. */
type Payer = Pick<Caller, "owner"> & { readonly budget?: Pick<KeyBudget, "period"> };

/**
 * A turn charges the budget that its key had when it began. If the key gets a budget or another period meanwhile, the
 * turn's cost reaches only the ledger, and this takes it from there.
 */
export class LateSpend {
  /** With the number of each one's requests, which shows if another ends during a count. */
  readonly #payers = new Map<Payer, number>();

  /** For a caller whose request is over, and in the ledger. */
  note(payer: Payer): void {
    if (payer.owner) this.#payers.set(payer, (this.#payers.get(payer) ?? 0) + 1);
  }

  /** Runs a turn that belongs to no request, such as a run's, and counts it before the next can begin. */
  async countAfter<T>(store: Store, owner: string, turn: () => Promise<T>): Promise<T> {
    if (!owner) return turn();
    const period = await budgetPeriodOf(store, owner);
    return turn().finally(() => {
      this.note({ owner, budget: period && { period } });
      // A reply that has been paid for is not given up for this, which is tried again.
      return this.count(store).catch(() => {});
    });
  }

  /** Rejects if the store fails. What is not counted is kept for the next time. */
  async count(store: Store): Promise<void> {
    for (const [payer, requests] of [...this.#payers]) {
      const isFinal = await countIfEdited(store, payer);
      if (isFinal && this.#payers.get(payer) === requests) this.#payers.delete(payer);
    }
  }
}

/** Undefined if the key has no budget. */
async function budgetPeriodOf(store: Store, owner: string): Promise<Period | undefined> {
  const { settings } = await store.use((db) =>
    db.selectFrom("keys").select("settings").where("id", "=", owner).executeTakeFirstOrThrow(),
  );
  const { budget_usd, budget_period }: KeySettings = JSON.parse(settings);
  return budget_usd == null ? undefined : budget_period;
}

/** False while the key has turns in flight, since what they have been charged so far can hide as much late spend. */
async function countIfEdited(store: Store, { owner, budget }: Payer): Promise<boolean> {
  const period = await budgetPeriodOf(store, owner);
  if (!period || period === budget?.period) return true;
  const { reserved } = await store.transaction((db) => countEarlierSpend(db, owner, period));
  return reserved === 0;
}
