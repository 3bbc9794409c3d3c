import { sql, type UpdateObject } from "kysely";
import type { Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";

export type BudgetOwner = { readonly owner: string; readonly conversation: string };

/** `spent` is in nanodollars. */
export type Amount = { readonly consultations: number; readonly spent: number };

/** The most that may have been used already, in the conversation and in its current task. */
export type Ceilings = { readonly conversation: Amount; readonly task: Amount };

/** A call that has been admitted. It counts at its estimate until it is settled, even after a crash. */
export type BudgetReservation = {
  /** A consultation that wasn't billed doesn't count. */
  settle(cost: number, billed?: boolean): Promise<void>;
};

const storable = (ceiling: number) => Math.floor(Math.min(ceiling, Number.MAX_SAFE_INTEGER));

/** What each conversation, and its current task, has used of its route's budget. */
export class Budgets {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Adds `amount`, unless what is used is over a ceiling. The test and the sum are one statement, so races are safe. */
  async reserve(whose: BudgetOwner, amount: Amount, ceilings: Ceilings): Promise<BudgetReservation | undefined> {
    const { conversation, task } = ceilings;
    if ([conversation, task].some(({ consultations, spent }) => consultations < 0 || spent < 0)) return undefined;
    const first = { ...amount, task: 0, task_consultations: amount.consultations, task_spent: amount.spent };
    const admitted = await this.#store.use((db) =>
      db
        .insertInto("budgets")
        .values({ conversation: whose.conversation, owner: whose.owner, at: Date.now(), ...first })
        .onConflict((conflict) =>
          conflict
            .columns(["conversation", "owner"])
            .doUpdateSet(adding(amount))
            .where("budgets.consultations", "<=", storable(conversation.consultations))
            .where("budgets.spent", "<=", storable(conversation.spent))
            .where("budgets.task_consultations", "<=", storable(task.consultations))
            .where("budgets.task_spent", "<=", storable(task.spent)),
        )
        .returning("task")
        .executeTakeFirst(),
    );
    if (!admitted) return undefined;
    return {
      settle: (cost, billed = true) => {
        const correction = { consultations: billed ? 0 : -amount.consultations, spent: cost - amount.spent };
        return this.#update(whose, adding(correction, admitted.task));
      },
    };
  }

  startTask(whose: BudgetOwner): Promise<void> {
    return this.#update(whose, { task: sql<number>`task + 1`, task_consultations: 0, task_spent: 0 });
  }

  async #update({ owner, conversation }: BudgetOwner, change: UpdateObject<Tables, "budgets">): Promise<void> {
    await this.#store.use((db) =>
      db
        .updateTable("budgets")
        .set(change)
        .where("conversation", "=", conversation)
        .where("owner", "=", owner)
        .execute(),
    );
  }
}

/** Where `task` is given, the task's sums change only while it is still the current one. */
function adding({ consultations, spent }: Amount, task?: number) {
  const plus = (column: string, value: number) => sql<number>`${sql.ref(`budgets.${column}`)} + ${value}`;
  const plusInTask = (column: string, value: number) =>
    task === undefined
      ? plus(column, value)
      : sql<number>`case when budgets.task = ${task} then ${plus(column, value)} else ${plus(column, 0)} end`;
  return {
    at: Date.now(),
    consultations: plus("consultations", consultations),
    spent: plus("spent", spent),
    task_consultations: plusInTask("task_consultations", consultations),
    task_spent: plusInTask("task_spent", spent),
  };
}
