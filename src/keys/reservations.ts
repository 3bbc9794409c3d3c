import { sql } from "kysely";
import { Fault } from "../core/fault.ts";
import { newId } from "../core/ids.ts";
import { toUsd } from "../models/prices.ts";
import type { Db, Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { type Caller, type KeyBudget, periodNow } from "./caller.ts";

/** A reservation that no process has renewed for this long has lost its turn. */
const LAPSE_MS = 30 * 60_000;

/** What a turn has set aside of its key's budget, in nanodollars. */
export type KeyReservation = Readonly<Omit<Tables["reservations"], "at">>;

/**
 * Keys' budgets. A key's spend includes its reservations, so that one statement can test it and add to it. Each
 * reservation also has a row, so that it can be taken out again if its process dies.
 */
export class Reservations {
  readonly #store: Store;
  readonly #sql: ReturnType<typeof statementsFor>;
  readonly #open = new Set<string>();
  readonly #settle: (entry: { reservation: KeyReservation; cost: number }) => Promise<void>;
  readonly #renew: (ids: readonly string[]) => Promise<void>;

  constructor(store: Store) {
    this.#store = store;
    this.#sql = statementsFor(store);
    this.#settle = store.grouped(async (db, entries) => {
      for (const { reservation, cost } of entries) await this.#replace(db, reservation, cost);
    });
    // As a group commit, it can't deadlock with another replica's settling.
    this.#renew = store.grouped(async (db, lists) => {
      const now = Date.now();
      await db.updateTable("reservations").set({ at: now }).where(store.oneOf("id", lists.flat())).execute();
      const lapsed = await db
        .selectFrom("reservations")
        .selectAll()
        .where("at", "<", now - LAPSE_MS)
        .execute();
      for (const reservation of lapsed) await this.#replace(db, reservation, 0);
    });
  }

  /** Admits a turn while what is spent and reserved is under the budget. Throws `budget_exceeded` otherwise. */
  async reserve(owner: string, budget: KeyBudget, estimate: number): Promise<KeyReservation> {
    const reservation = { id: newId("reservation"), owner, period: periodNow(budget.period), estimate };
    await this.#store.transaction(async (db) => {
      await this.#sql.insert(db, { at: Date.now(), ...reservation });
      await this.#spend(db, reservation, budget);
    });
    this.#open.add(reservation.id);
    return reservation;
  }

  /** Puts a turn's real cost in place of its estimate, in a group commit. */
  settle(reservation: KeyReservation, cost: number): Promise<void> {
    this.#open.delete(reservation.id);
    return this.#settle({ reservation, cost });
  }

  /** Keeps this process's reservations from lapsing, and releases any that have. Call it every few minutes. */
  renew(): Promise<void> {
    return this.#renew([...this.#open]);
  }

  /** Throws `budget_exceeded` if a turn would be refused now. For work whose turns come later, such as a run. */
  async check({ owner, budget }: Caller): Promise<void> {
    if (budget)
      await this.#store.use((db) => this.#spend(db, { owner, period: periodNow(budget.period), estimate: 0 }, budget));
  }

  async #spend(db: Db, { owner, period, estimate }: Omit<KeyReservation, "id">, budget: KeyBudget): Promise<void> {
    const { nanos } = budget;
    if (nanos > 0 && (await this.#sql.spendIfUnder(db, { owner, period, estimate, nanos })).length) return;
    throw new Fault(
      "budget_exceeded",
      `This key's ${budget.period} budget of $${toUsd(nanos)} is spent, or reserved by requests in flight.`,
    );
  }

  /** The estimate is taken out once, even if a turn ends after its reservation has lapsed. */
  async #replace(db: Db, { id, owner, period, estimate }: KeyReservation, cost: number): Promise<void> {
    const wasOpen = (await this.#sql.remove(db, { id })).length > 0;
    await this.#sql.adjust(db, { owner, period, by: wasOpen ? cost - estimate : cost });
  }
}

type Account = { owner: string; period: string };

const statementsFor = (store: Store) => ({
  insert: store.statement<Tables["reservations"]>((db, row) => db.insertInto("reservations").values(row)),
  remove: store.statement<{ id: string }>((db, { id }) =>
    db.deleteFrom("reservations").where("id", "=", id).returning("id"),
  ),
  spendIfUnder: store.statement<Account & { estimate: number; nanos: number }>(
    (db, { owner, period, estimate, nanos }) =>
      db
        .insertInto("key_spend")
        .values({ owner, period, spent: estimate })
        .onConflict((conflict) =>
          conflict
            .columns(["owner", "period"])
            .doUpdateSet({ spent: sql`key_spend.spent + ${estimate}` })
            .where("key_spend.spent", "<", nanos),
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
