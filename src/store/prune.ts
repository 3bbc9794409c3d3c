import { setImmediate as nextTick } from "node:timers/promises";
import { sql } from "kysely";
import type { Db, Store } from "./store.ts";
import { ENDED } from "./tables.ts";

/** The tables that hold content, or that matter only as long as content does, with their keys. */
const EXPIRING = {
  turn_content: ["id"],
  memories: ["id"],
  responses: ["owner", "id"],
  response_items: ["id"],
  budgets: ["conversation", "owner"],
} as const;

/** Requests get a turn between batches. */
const BATCH = 200;

/** Deletes content last written before `cutoff`, and expired sessions. */
export async function prune(store: Store, cutoff: number, signal?: AbortSignal): Promise<void> {
  for (const [name, columns] of Object.entries(EXPIRING)) {
    const [table, key] = [sql.table(name), sql.join(columns.map((column) => sql.ref(column)))];
    const expired = sql`from ${table} where at < ${cutoff}`;
    // The age is tested twice, since a replica may renew a row between its being found and deleted.
    const oldest = sql`delete ${expired} and (${key}) in (select ${key} ${expired} limit ${BATCH})`;
    while (!signal?.aborted && (await store.use((db) => oldest.execute(db))).numAffectedRows) await nextTick();
  }
  while (!signal?.aborted && (await store.transaction((db) => pruneRun(db, cutoff)))) await nextTick();
  if (!signal?.aborted)
    await store.use((db) => db.deleteFrom("sessions").where("expires_at", "<", Date.now()).execute());
}

/** A run that has not ended is kept, however old. */
async function pruneRun(db: Db, cutoff: number): Promise<boolean> {
  const run = await db
    .selectFrom("runs")
    .select("id")
    .where("at", "<", cutoff)
    .where("status", "in", ENDED)
    .limit(1)
    .executeTakeFirst();
  if (!run) return false;
  await db.deleteFrom("journal").where("run", "=", run.id).execute();
  await db.deleteFrom("runs").where("id", "=", run.id).execute();
  return true;
}
