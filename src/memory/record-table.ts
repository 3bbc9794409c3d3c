import { sql } from "kysely";
import { stringifyExact } from "../core/exact-json.ts";
import { newId } from "../core/ids.ts";
import { cutoffOf, type Retention, renew, renewalTimeOf } from "../store/retention.ts";
import type { Db, Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { type HistoryRows, type KnownRows, type RecordRow, rowOf } from "./known-rows.ts";
import { type ReplyRecord, withRecord } from "./reply-record.ts";
import { storedTooLarge, unlessOver } from "./size-limit.ts";

type RecordToSave = {
  readonly owner: string;
  readonly key: string;
  readonly record: ReplyRecord;
  readonly minted: boolean;
  readonly known?: KnownRows;
};

type CountQuery = { stamps: readonly string[]; renewal: number; others: readonly string[]; cutoff: number };

export const recordId = (owner: string, key: string): string => `${owner}:${key}`;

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
    this.#count = store.statement<CountQuery, { standing: number; added: number }>(
      (db, { stamps, renewal, others, cutoff }) => {
        const counting = db.selectFrom("memories").select(sql`count(*)`.as("count"));
        return db.selectNoFrom([
          counting.where(store.oneOf("stamp", stamps)).where("at", ">=", renewal).as("standing"),
          counting.where(this.#live(others, cutoff)).as("added"),
        ]);
      },
    );
    // Group commits take turns, across replicas too, so nothing comes between the read and the write.
    this.save = store.grouped(async (db, savings) => {
      for (const { owner, key, record, minted, known } of savings) {
        const id = recordId(owner, key);
        const [earlier] = minted ? [] : await read(db, { id, cutoff: cutoffOf(retention) });
        const json = stringifyExact(withRecord(earlier ? rowOf("", earlier.record).records : [], record));
        const stamp = newId("w");
        await upsert(db, { id, at: Date.now(), record: json, stamp, home: retention.home });
        known?.add(key, rowOf(stamp, json));
      }
    });
  }

  /**
   * Reads no record if `known` has them all, and otherwise all in one query. Finding a record is using it. Throws
   * `too_large` in place of reading too much.
   */
  async find(owner: string, keys: readonly string[], known?: KnownRows): Promise<HistoryRows> {
    const remembered = known?.keepOnly(keys) ?? [];
    if (!keys.length) return [];
    const size = known?.jsonLength;
    // A character takes three bytes at most, and only the store can say whether a larger size is too large.
    if (size && size * 3 <= this.#maxBytes && (await this.#stillStand(owner, keys, remembered))) return remembered;
    const rows = await this.#read(keys.map((key) => recordId(owner, key)));
    known?.replace(keys, rows);
    return rows;
  }

  async #read(ids: readonly string[]): Promise<HistoryRows> {
    const wanted = this.#live(ids, cutoffOf(this.#retention));
    const json = unlessOver(this.#maxBytes, "memories", "record", wanted);
    const rows = await this.#store.use((db) =>
      db
        .selectFrom("memories")
        .select(["id", "at", "stamp", json.as("json")])
        .where(wanted)
        .execute(),
    );
    const found = new Map<string, RecordRow>();
    for (const { id, stamp, json } of rows) {
      if (json === null) throw storedTooLarge("The hidden rounds of this history", this.#maxBytes);
      found.set(id, rowOf(stamp ?? "", json));
    }
    await renew(this.#store, "memories", rows, this.#retention);
    // A record is given once, or a history that repeats a call id would swell with each copy.
    return ids.map((id) => {
      const row = found.get(id);
      found.delete(id);
      return row;
    });
  }

  /**
   * Whether the store has these rows unchanged, none due for renewal, and no row for the other keys. It sees other
   * replicas' writes. Version 0.1.0 stamped nothing, so a history with a row of its making is read each time.
   */
  async #stillStand(owner: string, keys: readonly string[], rows: HistoryRows): Promise<boolean> {
    const stamps = rows.filter((row) => row !== undefined).map(({ stamp }) => stamp);
    const others = keys.filter((_, at) => !rows[at]).map((key) => recordId(owner, key));
    const times = { cutoff: cutoffOf(this.#retention), renewal: renewalTimeOf(this.#retention) };
    const [counts] = await this.#store.use((db) => this.#count(db, { stamps, others, ...times }));
    return counts?.standing === stamps.length && counts.added === 0;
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
