import { sql } from "kysely";
import { stringifyExact } from "../core/exact-json.ts";
import { newId } from "../core/ids.ts";
import { cutoffOf, type Retention, renew, renewalTimeOf } from "../store/retention.ts";
import type { Db, Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { type KnownRows, type RecordRow, rowOf } from "./known-rows.ts";
import { type ReplyRecord, withRecord } from "./reply-record.ts";
import { storedTooLarge, unlessOver } from "./size-limit.ts";

type RecordToSave = {
  readonly id: string;
  readonly record: ReplyRecord;
  readonly minted: boolean;
  readonly known?: KnownRows;
};

type CountQuery = { ids: readonly string[]; stamps: readonly string[]; cutoff: number; renewal: number };

/** Version 0.1.0 stamped nothing. A row of its making is unchanged for as long as it has no stamp. */
const STAMP = sql<string>`coalesce(stamp, id)`;

/** The stored records of replies. */
export class RecordTable {
  readonly save: (saving: RecordToSave) => Promise<void>;
  readonly #store: Store;
  readonly #retention: Retention;
  readonly #maxBytes: number;
  readonly #count;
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
    this.#count = store.statement<CountQuery, { live: number; known: number }>(
      (db, { ids, stamps, cutoff, renewal }) => {
        const isKnown = sql`${STAMP} in ${store.listOf(stamps)} and at >= ${renewal}`;
        return db
          .selectFrom("memories")
          .select([sql`count(*)`.as("live"), sql`count(case when ${isKnown} then 1 end)`.as("known")])
          .where(this.#live(ids, cutoff));
      },
    );
    // Group commits take turns, across replicas too, so nothing comes between the read and the write.
    this.save = store.grouped(async (db, savings) => {
      for (const { id, record, minted, known } of savings) {
        const [earlier] = minted ? [] : await read(db, { id, cutoff: cutoffOf(retention) });
        const json = stringifyExact(withRecord(earlier ? rowOf("", earlier.record).records : [], record));
        const stamp = newId("w");
        await upsert(db, { id, at: Date.now(), record: json, stamp, home: retention.home });
        known?.add(id, rowOf(stamp, json));
      }
    });
  }

  /**
   * Reads no record if `known` has them all, and otherwise all in one query. Finding a record is using it. Throws
   * `too_large` in place of reading too much.
   */
  async find(ids: readonly string[], known?: KnownRows): Promise<ReadonlyMap<string, RecordRow>> {
    if (!ids.length) return new Map();
    const remembered = known?.keepOnly(ids);
    // A character takes three bytes at most, and only the store can say whether a larger size is too large.
    if (known?.size && known.size * 3 <= this.#maxBytes && remembered && (await this.#stillStand(ids, remembered)))
      return remembered;
    const rows = await this.#read(ids);
    known?.replace(rows);
    return rows;
  }

  async #read(ids: readonly string[]): Promise<Map<string, RecordRow>> {
    const wanted = this.#live(ids, cutoffOf(this.#retention));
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
      if (json === null) throw storedTooLarge("The hidden rounds of this history", this.#maxBytes);
      found.set(id, rowOf(stamp, json));
    }
    await renew(this.#store, "memories", rows, this.#retention);
    return found;
  }

  /** Whether the store has just these rows, unchanged, and none is due for renewal. It sees other replicas' writes. */
  async #stillStand(ids: readonly string[], rows: ReadonlyMap<string, RecordRow>): Promise<boolean> {
    const stamps = Array.from(rows.values(), ({ stamp }) => stamp);
    const times = { cutoff: cutoffOf(this.#retention), renewal: renewalTimeOf(this.#retention) };
    const [counts] = await this.#store.use((db) => this.#count(db, { ids, stamps, ...times }));
    return counts?.live === stamps.length && counts.known === stamps.length;
  }

  /** Whether any record of version 0.1.0 was left when this was first asked. */
  async hasFirstFormat(): Promise<boolean> {
    const finding = (db: Db) => db.selectFrom("memories").select("id").where("stamp", "is", null).limit(1).execute();
    this.#hasFirstFormat ??= (await this.#store.use(finding)).length > 0;
    return this.#hasFirstFormat;
  }

  /** The `+ 0` keeps the database from searching by age in place of by id. */
  #live(ids: readonly string[], cutoff: number) {
    return sql<boolean>`${this.#store.oneOf("id", ids)} and at + 0 > ${cutoff}`;
  }
}
