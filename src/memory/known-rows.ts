import { parseExact } from "../core/exact-json.ts";
import { markLasting, onceIfLasting } from "../reuse/lasting.ts";
import { structureSize } from "../reuse/structure-size.ts";
import type { ReplyRecord } from "./reply-record.ts";

/** The records under one key, and the length of their JSON. Each write gives them a `stamp` that no other ever has. */
export type RecordRow = { readonly stamp: string; readonly length: number; readonly records: readonly ReplyRecord[] };

/** A history's rows, in the order of its replies. A reply that has none has a gap. */
export type HistoryRows = readonly (RecordRow | undefined)[];

/** Version 0.1.0 stored one record under a key, and not a list. */
export const rowOf = (stamp: string, json: string): RecordRow => ({
  stamp,
  length: json.length,
  records: [parseExact(json) as ReplyRecord | ReplyRecord[]].flat(),
});

const structureSizeOnce = onceIfLasting<ReplyRecord, [], number>(structureSize);

/** The rows that a conversation's last turn read or wrote. The store is asked each time whether they still stand. */
export class KnownRows {
  #keys: string[] = [];
  #rows: (RecordRow | undefined)[] = [];

  /** The length of their JSON. */
  get jsonLength(): number {
    return this.#rows.reduce((sum, row) => sum + (row?.length ?? 0), 0);
  }

  /** That length, and more for the objects and lists that the JSON was parsed into. */
  get size(): number {
    let size = this.jsonLength;
    for (const row of this.#rows) for (const record of row?.records ?? []) size += structureSizeOnce(record);
    return size;
  }

  /** Forgets every row but those whose keys are in the same places here, and gives what is left. */
  keepOnly(keys: readonly string[]): HistoryRows {
    this.#rows = keys.map((key, at) => (key === this.#keys[at] ? this.#rows[at] : undefined));
    this.#keys = [...keys];
    return [...this.#rows];
  }

  replace(keys: readonly string[], rows: HistoryRows): void {
    this.#keys = [];
    this.#rows = [];
    for (const [at, key] of keys.entries()) this.add(key, rows[at]);
  }

  add(key: string, row: RecordRow | undefined): void {
    for (const record of row?.records ?? []) markLasting(record);
    this.#keys.push(key);
    this.#rows.push(row);
  }
}
