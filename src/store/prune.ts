import { setImmediate as nextTick } from "node:timers/promises";
import { type RawBuilder, sql } from "kysely";
import { cutoffOf, type Retention } from "./retention.ts";
import type { Db, Store } from "./store.ts";
import { ENDED } from "./tables.ts";

type Condition = RawBuilder<boolean>;

/** The tables that hold nothing but content, with their keys. */
const CONTENT = { turn_content: "id", responses: "owner, id", response_inputs: "id" } as const;

/** Requests get a turn between batches. */
const BATCH = 200;

export type PruneOptions = {
  /** A null `home` applies it to every row. */
  readonly retention: Retention;
  /** The agents whose runs it applies to, if it has a `home`. */
  readonly agents?: readonly string[];
  /** Where no content is stored, runs that ended by this time are deleted. Their callers must have time to read them. */
  readonly runsEndedBy?: number;
  /** Where no content is stored, also reads every hidden round for content from before that was so. */
  readonly thorough?: boolean;
  readonly signal?: AbortSignal;
};

/** Deletes what a retention no longer allows, a little at a time. */
export async function prune(store: Store, options: PruneOptions): Promise<void> {
  const { retention, thorough, signal } = options;
  const { content, home } = retention;
  const cutoff = cutoffOf(retention);
  const ours: Condition = home === null ? sql`true` : sql`home = ${home}`;
  const expired: Condition = sql`${ours} and at < ${cutoff}`;
  let deleted = false;

  async function remove(table: string, key: string, condition: Condition) {
    const [rows, columns] = [sql`from ${sql.table(table)} where ${condition}`, sql.raw(key)];
    // The condition is tested twice, since a replica may renew a row between its being found and deleted.
    const batch = sql`delete ${rows} and (${columns}) in (select ${columns} ${rows} limit ${BATCH})`;
    while (!signal?.aborted && (await store.use((db) => batch.execute(db))).numAffectedRows) {
      deleted = true;
      await nextTick();
    }
  }

  for (const [table, key] of Object.entries(CONTENT)) await remove(table, key, content ? expired : ours);
  await remove("memories", "id", expired);
  if (!content && thorough) await remove("memories", "id", sql`${ours} and record like '%"messages":%'`);
  if (home === null) {
    await remove("response_items", "id", expired);
    await remove("budgets", "conversation, owner", sql`${expired} and not ${hasTurnSince(cutoff)}`);
    await remove("sessions", "id", sql`expires_at < ${Date.now()}`);
  }
  deleted = (await pruneRuns(store, options)) || deleted;
  if (deleted && !content) await store.scrub();
}

/** A budget that is used up stops being written to, so its own time can't say whether the conversation is over. */
const hasTurnSince = (time: number): Condition =>
  sql`exists (select 1 from conversation_usage as used
    where used.conversation = budgets.conversation and used.owner = budgets.owner and used.at >= ${time})`;

/** Says whether it deleted any. A run that has not ended, or whose end is still to be announced, is kept. */
export async function pruneRuns(store: Store, options: PruneOptions, ids?: readonly string[]): Promise<boolean> {
  const { retention, agents = [], runsEndedBy = Date.now(), signal } = options;
  async function pruneOne(db: Db): Promise<boolean> {
    const run = await db
      .selectFrom("runs")
      .select("id")
      .where("at", "<=", retention.content ? cutoffOf(retention) : runsEndedBy)
      .where("status", "in", ENDED)
      .where((eb) => eb.or([eb("wake_at", "is", null), eb("at", "<=", cutoffOf(retention))]))
      .$if(retention.home !== null, (query) => query.where(store.oneOf("agent", agents)))
      .$if(ids !== undefined, (query) => query.where(store.oneOf("id", ids ?? [])))
      .limit(1)
      .executeTakeFirst();
    if (!run) return false;
    await db.deleteFrom("journal").where("run", "=", run.id).execute();
    await db.deleteFrom("runs").where("id", "=", run.id).execute();
    return true;
  }
  let deleted = false;
  while (!signal?.aborted && (await store.transaction(pruneOne))) {
    deleted = true;
    await nextTick();
  }
  return deleted;
}
