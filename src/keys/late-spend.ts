import type { Store } from "../store/store.ts";
import type { Caller } from "./caller.ts";
import type { KeySettings } from "./settings.ts";
import { countEarlierSpend } from "./spend.ts";

/**
 * A turn charges the budget that its key had when it began. If the key gets a budget or another period meanwhile, the
 * turn's cost reaches only the ledger, and this takes it from there.
 */
export class LateSpend {
  /** Keys as their turns knew them. The number of those turns shows if another ends during a count. */
  readonly #payers = new Map<Caller, number>();

  /** For a caller whose turn is now in the ledger. */
  note(payer: Caller): void {
    if (payer.owner) this.#payers.set(payer, (this.#payers.get(payer) ?? 0) + 1);
  }

  /** Whether this caller's budget may lack the cost of a turn that began under another. It reads no store. */
  isOwedBy({ owner, budget }: Caller): boolean {
    if (!budget) return false;
    return [...this.#payers.keys()].some((payer) => payer.owner === owner && payer.budget?.period !== budget.period);
  }

  /** Rejects if the store fails. What is not counted is kept for the next time. */
  async count(store: Store): Promise<void> {
    for (const [payer, turns] of [...this.#payers]) {
      const isFinal = await countIfEdited(store, payer);
      if (isFinal && this.#payers.get(payer) === turns) this.#payers.delete(payer);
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
