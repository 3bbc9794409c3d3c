import { sql } from "kysely";
import { Fault } from "../core/fault.ts";
import { newId } from "../core/ids.ts";
import { toUsd } from "../models/prices.ts";
import { LEASE_MS, RENEW_MS } from "../store/leases.ts";
import type { Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { type Caller, type KeyBudget, periodNow } from "./caller.ts";

/** What a call to a model has set aside of its key's budget, in nanodollars. */
export type KeyReservation = Readonly<Omit<Tables["reservations"], "at">>;

/** A key's spend in one period. */
export type Account = { readonly owner: string; readonly period: string };

type Settlement = Account & { readonly finished: readonly KeyReservation[]; readonly cost: number };

/**
 * Keys' budgets. A key's spend includes its reservations, so that one statement can test it and add to it. Each
 * reservation also has a row, so that it can be taken out again if its process dies.
 */
export class Reservations {
  readonly #store: Store;
  readonly #sql: ReturnType<typeof statementsFor>;
  readonly #open = new Set<string>();
  readonly #settle: (settlement: Settlement) => Promise<void>;
  readonly #renew: (ids: readonly string[]) => Promise<void>;
  #renewing?: NodeJS.Timeout;

  constructor(store: Store) {
    this.#store = store;
    this.#sql = statementsFor(store);
    this.#settle = store.grouped(async (db, settlements) => {
      for (const { owner, period, finished, cost } of settlements) {
        let by = cost;
        // An estimate is taken out once, even if its call ends after it has lapsed.
        for (const { id, estimate } of finished) if ((await this.#sql.remove(db, { id })).length) by -= estimate;
        await this.#sql.adjust(db, { owner, period, by });
      }
    });
    // As a group commit, it can't deadlock with another replica's settling.
    this.#renew = store.grouped(async (db, lists) => {
      await db.updateTable("reservations").set({ at: Date.now() }).where(store.oneOf("id", lists.flat())).execute();
    });
  }

  /**
   * Reserves `estimate` while what is spent and reserved, less the turn's `own` spend, is under the budget. Gives
   * undefined if only reservations are in the way. Throws `budget_exceeded` if the budget is spent.
   */
  async reserve(account: Account, budget: KeyBudget, estimate: number, own = 0): Promise<KeyReservation | undefined> {
    const reservation = { id: newId("reservation"), ...account, estimate };
    const limit = budget.nanos + own;
    const admitted =
      limit > 0 &&
      (await this.#store.transaction(async (db) => {
        const { length } = await this.#sql.spendIfUnder(db, { ...account, estimate, limit });
        if (length) await this.#sql.insert(db, { at: Date.now(), ...reservation });
        return length > 0;
      }));
    if (!admitted) {
      await this.#checkSpent(account, budget, own);
      await this.releaseLapsed();
      return undefined;
    }
    this.#open.add(reservation.id);
    this.#renewing ??= setInterval(() => this.#renewOpen(), RENEW_MS).unref();
    return reservation;
  }

  /** Puts a real cost in place of some reservations, in a group commit. */
  settle(settlement: Settlement): Promise<void> {
    for (const { id } of settlement.finished) this.#open.delete(id);
    return this.#settle(settlement);
  }

  /** Releases the reservations of processes that have died. It only reads unless there are some. */
  async releaseLapsed(): Promise<void> {
    const lapsed = await this.#store.use((db) =>
      db
        .selectFrom("reservations")
        .selectAll()
        .where("at", "<", Date.now() - LEASE_MS)
        .execute(),
    );
    const others = lapsed.filter(({ id }) => !this.#open.has(id));
    await Promise.all(others.map((reservation) => this.#settle({ ...reservation, finished: [reservation], cost: 0 })));
  }

  /** Throws `budget_exceeded` if the key's budget is spent. For work whose turns come later, such as a run. */
  async check({ owner, budget }: Caller): Promise<void> {
    if (budget) await this.#checkSpent({ owner, period: periodNow(budget.period) }, budget, 0);
  }

  async #checkSpent(account: Account, { nanos, period }: KeyBudget, own: number): Promise<void> {
    const [row] = await this.#store.use((db) => this.#sql.readSpent(db, account));
    if ((row?.spent ?? 0) - own >= nanos)
      throw new Fault("budget_exceeded", `This key's ${period} budget of $${toUsd(nanos)} is spent.`);
  }

  #renewOpen(): void {
    if (this.#open.size && !this.#store.closed) {
      // If the store is failing, the turns that hold these will say so.
      this.#renew([...this.#open]).catch(() => {});
    } else {
      clearInterval(this.#renewing);
      this.#renewing = undefined;
    }
  }
}

/** The part of a `key_spend` row's `spent` that is only reserved. */
const RESERVED = sql<number>`(select cast(coalesce(sum(estimate), 0) as bigint) from reservations
  where reservations.owner = key_spend.owner and reservations.period = key_spend.period)`;

const statementsFor = (store: Store) => ({
  insert: store.statement<Tables["reservations"]>((db, row) => db.insertInto("reservations").values(row)),
  remove: store.statement<{ id: string }>((db, { id }) =>
    db.deleteFrom("reservations").where("id", "=", id).returning("id"),
  ),
  readSpent: store.statement<Account, { spent: number }>((db, { owner, period }) =>
    db
      .selectFrom("key_spend")
      .select(sql`spent - ${RESERVED}`.as("spent"))
      .where((eb) => eb.and({ owner, period })),
  ),
  spendIfUnder: store.statement<Account & { estimate: number; limit: number }>(
    (db, { owner, period, estimate, limit }) =>
      db
        .insertInto("key_spend")
        .values({ owner, period, spent: estimate })
        .onConflict((conflict) =>
          conflict
            .columns(["owner", "period"])
            .doUpdateSet({ spent: sql`key_spend.spent + ${estimate}` })
            .where("key_spend.spent", "<", limit),
        )
        .returning("owner"),
  ),
  adjust: store.statement<Account & { by: number }>((db, { owner, period, by }) =>
    db
      .updateTable("key_spend")
      .set({ spent: sql`spent + ${by}` })
      .where((eb) => eb.and({ owner, period })),
  ),
});
