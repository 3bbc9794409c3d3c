import { parseExact } from "../core/exact-json.ts";
import { markLasting } from "../reuse/lasting.ts";
import type { ReplyRecord } from "./reply-record.ts";

/** The records under one id, and the length of their JSON. Each write gives them a `stamp` that no other ever has. */
export type RecordRow = { readonly stamp: string; readonly length: number; readonly records: readonly ReplyRecord[] };

/** Version 0.1.0 stored one record under an id, and not a list. */
export const rowOf = (stamp: string, json: string): RecordRow => ({
  stamp,
  length: json.length,
  records: [parseExact(json) as ReplyRecord | ReplyRecord[]].flat(),
});

/** The rows that a conversation's last turn read or wrote. The store is asked each time whether they still stand. */
export class KnownRows {
  #rows = new Map<string, RecordRow>();
  /** The length of their JSON. */
  size = 0;

  /** Forgets every row but those with these ids, and gives what is left. */
  keepOnly(ids: readonly string[]): Map<string, RecordRow> {
    const kept = new Map<string, RecordRow>();
    this.size = 0;
    for (const id of ids) {
      const row = this.#rows.get(id);
      if (!row || kept.has(id)) continue;
      kept.set(id, row);
      this.size += row.length;
    }
    this.#rows = kept;
    return kept;
  }

  replace(rows: ReadonlyMap<string, RecordRow>): void {
    this.keepOnly([]);
    for (const [id, row] of rows) this.add(id, row);
  }

  add(id: string, row: RecordRow): void {
    for (const record of row.records) markLasting(record);
    this.#rows.set(id, row);
    this.size += row.length;
  }
}
