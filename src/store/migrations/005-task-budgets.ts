import type { Kysely } from "kysely";

/** Lets a conversation's budget count its current task apart. */
export async function taskBudgets(db: Kysely<unknown>) {
  for (const column of ["task", "task_consultations", "task_spent"])
    await db.schema
      .alterTable("budgets")
      .addColumn(column, "bigint", (made) => made.notNull().defaultTo(0))
      .execute();
}
