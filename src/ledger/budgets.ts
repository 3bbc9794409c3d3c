import { sql } from "kysely";
import { toNanos } from "../models/prices.ts";
import type { Store } from "../store/store.ts";

export type Budget = { readonly consultations?: number; readonly usd?: number };

/** A consultation that has been admitted. It counts at its estimate until it is settled, even after a crash. */
export type ConsultationReservation = { settle(cost: number, billed: boolean): Promise<void> };

/** Each conversation's spending on advice. Amounts are in nanodollars. */
export class Budgets {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Undefined once the budget is spent or reserved. The test and the reservation are one statement, so races are safe. */
  async reserve(
    owner: string,
    conversation: string,
    budget: Budget,
    estimate: number,
  ): Promise<ConsultationReservation | undefined> {
    const { consultations = Number.MAX_SAFE_INTEGER, usd } = budget;
    if (consultations === 0 || usd === 0) return undefined;
    const change = (count: number, spent: number) => ({
      at: Date.now(),
      consultations: sql<number>`budgets.consultations + ${count}`,
      spent: sql<number>`budgets.spent + ${spent}`,
    });
    const admitted = await this.#store.use((db) =>
      db
        .insertInto("budgets")
        .values({ conversation, owner, at: Date.now(), consultations: 1, spent: estimate })
        .onConflict((conflict) =>
          conflict
            .columns(["conversation", "owner"])
            .doUpdateSet(change(1, estimate))
            .where("budgets.consultations", "<", consultations)
            .where("budgets.spent", "<", usd === undefined ? Number.MAX_SAFE_INTEGER : toNanos(usd)),
        )
        .executeTakeFirst(),
    );
    if (!admitted.numInsertedOrUpdatedRows) return undefined;
    return {
      settle: async (cost, billed) => {
        await this.#store.use((db) =>
          db
            .updateTable("budgets")
            .set(change(billed ? 0 : -1, cost - estimate))
            .where("conversation", "=", conversation)
            .where("owner", "=", owner)
            .execute(),
        );
      },
    };
  }
}
