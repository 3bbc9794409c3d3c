import { sql } from "kysely";
import { parseExact, stringifyExact } from "../core/exact-json.ts";
import { newId } from "../core/ids.ts";
import { cutoffOf, type Retention, renew, renewalTimeOf } from "../store/retention.ts";
import type { Db, Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { type ReplyRecord, withRecord } from "./reply-record.ts";
import { swollen, unlessOver } from "./size-limit.ts";

/** The records under one id. Each write gives them a `stamp` that no other write ever has. */
export type RecordRow = { readonly stamp: string; readonly records: readonly ReplyRecord[] };

type Saving = { readonly id: string; readonly record: ReplyRecord; readonly minted: boolean };

/** Version 0.1.0 stamped nothing. A row of its making is unchanged for as long as it has no stamp. */
const STAMP = sql<string>`coalesce(stamp, id)`;

/** It also stored one record under an id, and not a list. */
const recordsIn = (json: string): ReplyRecord[] => [parseExact(json) as ReplyRecord | ReplyRecord[]].flat();

/** The stored records of replies. */
export class RecordTable {
  readonly save: (saving: Saving) => Promise<void>;
  readonly #store: Store;
  readonly #retention: Retention;
  readonly #maxBytes: number;
  #hasFirstFormat?: boolean;

  constructor(store: Store, retention: Retention, maxBytes: number) {
    this.#store = store;
    this.#retention = retention;
    this.#maxBytes = maxBytes;
    const read = store.statement<{ id: string; cutoff: number }, { record: string }>((db, { id, cutoff }) =>
      db.selectFrom("memories").select("record").where("id", "=", id).where("at", ">", cutoff),
    );
    const upsert = store.statement<Tables["memories"]>((db, row) =>
      db
        .insertInto("memories")
        .values(row)
        .onConflict((conflict) => conflict.column("id").doUpdateSet(row)),
    );
    // Group commits take turns, across replicas too, so nothing comes between the read and the write.
    this.save = store.grouped(async (db, savings) => {
      for (const { id, record, minted } of savings) {
        const [earlier] = minted ? [] : await read(db, { id, cutoff: cutoffOf(retention) });
        const records = stringifyExact(withRecord(earlier ? recordsIn(earlier.record) : [], record));
        await upsert(db, { id, at: Date.now(), record: records, stamp: newId("w"), home: retention.home });
      }
    });
  }

  /** One query, however many ids. Finding a record is using it. Throws `too_large` in place of reading too much. */
  async find(ids: readonly string[]): Promise<Map<string, RecordRow>> {
    if (!ids.length) return new Map();
    const wanted = this.#live(ids);
    const json = unlessOver(this.#maxBytes, "memories", "record", wanted);
    const rows = await this.#store.use((db) =>
      db
        .selectFrom("memories")
        .select(["id", "at", STAMP.as("stamp"), json.as("json")])
        .where(wanted)
        .execute(),
    );
    const found = new Map<string, RecordRow>();
    for (const { id, stamp, json } of rows) {
      if (json === null) throw swollen("The hidden rounds of this history", this.#maxBytes);
      found.set(id, { stamp, records: recordsIn(json) });
    }
    await renew(this.#store, "memories", rows, this.#retention);
    return found;
  }

  /**
   * Whether `find(ids)` would give rows with exactly these stamps, and have no use to note. It reads no record, and
   * sees other replicas' writes, deletions and expiry.
   */
  async isUnchanged(ids: readonly string[], stamps: readonly string[]): Promise<boolean> {
    const isKnown = sql`${STAMP} in ${this.#store.listOf(stamps)} and at >= ${renewalTimeOf(this.#retention)}`;
    const { live, known } = await this.#store.use((db) =>
      db
        .selectFrom("memories")
        .select([sql<number>`count(*)`.as("live"), sql<number>`count(case when ${isKnown} then 1 end)`.as("known")])
        .where(this.#live(ids))
        .executeTakeFirstOrThrow(),
    );
    return live === stamps.length && known === live;
  }

  /** Whether any record of version 0.1.0 was left when this was first asked. */
  async hasFirstFormat(): Promise<boolean> {
    const finding = (db: Db) => db.selectFrom("memories").select("id").where("stamp", "is", null).limit(1).execute();
    this.#hasFirstFormat ??= (await this.#store.use(finding)).length > 0;
    return this.#hasFirstFormat;
  }

  /** The `+ 0` keeps the database from searching by age in place of by id. */
  #live(ids: readonly string[]) {
    return sql<boolean>`${this.#store.oneOf("id", ids)} and at + 0 > ${cutoffOf(this.#retention)}`;
  }
}
