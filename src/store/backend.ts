import type { Kysely, RawBuilder } from "kysely";
import type { Tables } from "./tables.ts";

export type Db = Kysely<Tables>;

/** The little that differs between SQLite and PostgreSQL. Every query but these is the same on both. */
export type Backend = {
  readonly db: Db;
  /** Runs the migrations atomically, while no other process does. */
  migrating(migrate: (db: Db) => Promise<void>): Promise<void>;
  /** A transaction that is on disk when it resolves. */
  durableTransaction<T>(work: (db: Db) => Promise<T>): Promise<T>;
  /** Makes group commits take turns across processes. Two that update rows in different orders could deadlock. */
  lockForGroupCommit?(db: Db): Promise<unknown>;
  /** Removes what copies of deleted rows it can from the disk. */
  scrub?(): Promise<unknown>;
  /** Whether an error is about the values in a row, so that trying that row again is pointless. */
  isBadRow(error: unknown): boolean;
  /** A list of strings, sent as one parameter, that `in` can take. */
  listOf(values: readonly string[]): RawBuilder<unknown>;
};
