// A few bytes in a request can refer to any amount of stored content, so what they bring into memory is bounded.
import { type RawBuilder, sql } from "kysely";
import { Fault } from "../core/fault.ts";

export const storedTooLarge = (what: string, maxBytes: number): Fault =>
  new Fault(
    "too_large",
    `${what} come to more than ${maxBytes / 2 ** 20} MB, which is twice limits.body_mb. Shorten the history, or start a new one.`,
  );

/** Selects a column, or null if it has more than `maxBytes` in all the `wanted` rows together. Then none of it is read. */
export function unlessOver(maxBytes: number, table: string, column: string, wanted: RawBuilder<boolean>) {
  const bytes = sql`(select sum(octet_length(${sql.ref(column)})) from ${sql.table(table)} where ${wanted})`;
  return sql<string | null>`case when ${bytes} <= ${maxBytes} then ${sql.ref(column)} end`;
}
