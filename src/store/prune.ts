import { setImmediate as nextTick } from "node:timers/promises";
import { sql } from "kysely";
import type { Store } from "./store.ts";

/** The tables that hold content, or that matter only as long as content does, with their keys. */
const EXPIRING = {
  advice: ["id"],
  memories: ["id"],
  responses: ["owner", "id"],
  response_items: ["id"],
  budgets: ["conversation", "owner"],
} as const;

/** Requests get a turn between batches. */
const BATCH = 200;

/** Deletes content last written before `cutoff`. */
export async function prune(store: Store, cutoff: number, signal?: AbortSignal): Promise<void> {
  for (const [name, columns] of Object.entries(EXPIRING)) {
    const [table, key] = [sql.table(name), sql.join(columns.map((column) => sql.ref(column)))];
    const oldest = sql`delete from ${table} where (${key}) in (select ${key} from ${table} where at < ${cutoff} limit ${BATCH})`;
    while (!signal?.aborted && (await store.use((db) => oldest.execute(db))).numAffectedRows) await nextTick();
  }
}
