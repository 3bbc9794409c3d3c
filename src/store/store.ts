import { setImmediate as nextTick } from "node:timers/promises";
import { type CompiledQuery, Kysely, Migrator, type RawBuilder, sql } from "kysely";
import { Fault, messageOf } from "../core/fault.ts";
import { MIGRATIONS } from "./migrations.ts";
import { sqliteDialect } from "./sqlite.ts";
import type { Tables } from "./tables.ts";

export type Db = Kysely<Tables>;

type Group = {
  readonly writes: Map<(db: Db, items: never[]) => Promise<void>, unknown[]>;
  readonly done: Promise<void>;
};

/** The database. Whatever goes wrong in it comes out as a `store_unavailable` Fault. */
export class Store {
  readonly #db: Db;
  #opening?: Promise<void>;
  #group?: Group;

  constructor(dataDir: string) {
    this.#db = new Kysely({ dialect: sqliteDialect(dataDir) });
  }

  /** Connects and migrates, once. Every other method waits for it. */
  open(): Promise<void> {
    this.#opening ??= this.#migrate().catch((error) => {
      this.#opening = undefined;
      throw unavailable(error);
    });
    return this.#opening;
  }

  async use<T>(work: (db: Db) => Promise<T>): Promise<T> {
    await this.open();
    try {
      return await work(this.#db);
    } catch (error) {
      throw unavailable(error);
    }
  }

  /** A commit survives a crash of the process. With `sync` it waits for the disk, and survives a power cut too. */
  transaction<T>(work: (db: Db) => Promise<T>, { sync = false } = {}): Promise<T> {
    if (!sync) return this.use((db) => db.transaction().execute(work));
    return this.use((db) =>
      db.connection().execute(async (connection) => {
        await sql`pragma synchronous = full`.execute(connection);
        return connection
          .transaction()
          .execute(work)
          .finally(() => sql`pragma synchronous = normal`.execute(connection));
      }),
    );
  }

  /**
   * Group commit. Returns a function that queues an item and resolves once it is committed. The items queued during
   * one pass of the event loop, for this `write` and any other, share a transaction.
   */
  grouped<T>(write: (db: Db, items: readonly T[]) => Promise<void>): (item: T) => Promise<void> {
    return (item) => {
      this.#group ??= { writes: new Map(), done: this.#commitSoon() };
      const items = this.#group.writes.get(write) ?? [];
      items.push(item);
      this.#group.writes.set(write, items);
      return this.#group.done;
    };
  }

  /**
   * Compiles a one-row statement once, since building it costs more than running it. `build` gets a row whose values
   * are its own column names, and must use no other parameters.
   */
  statement<Row extends object>(
    build: (db: Db, row: Row) => { compile(): CompiledQuery },
  ): (db: Db, row: Row) => Promise<unknown> {
    let compiled: CompiledQuery | undefined;
    return (db, row) => {
      compiled ??= build(
        this.#db,
        Object.fromEntries(Object.keys(row).map((column) => [column, column])) as Row,
      ).compile();
      return db.executeQuery({
        ...compiled,
        parameters: compiled.parameters.map((column) => row[column as keyof Row]),
      });
    };
  }

  /** `column in (values)`, as one parameter however many values there are. */
  oneOf(column: string, values: readonly string[]): RawBuilder<boolean> {
    return sql`${sql.ref(column)} in (select value from json_each(${JSON.stringify(values)}))`;
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#opening, this.#group?.done]);
    await this.#db.destroy();
  }

  async #commitSoon(): Promise<void> {
    await nextTick();
    const { writes } = this.#group as Group;
    this.#group = undefined;
    await this.transaction(async (db) => {
      for (const [write, items] of writes) await write(db, items as never[]);
    });
  }

  async #migrate(): Promise<void> {
    const db = this.#db;
    // On SQLite, Kysely neither locks out another process nor makes a migration atomic.
    await sql`begin`.execute(db);
    const { error } = await new Migrator({ db, provider: { getMigrations: async () => MIGRATIONS } }).migrateToLatest();
    await (error ? sql`rollback` : sql`commit`).execute(db);
    if (messageOf(error).includes("previously executed migration"))
      throw new Error("it was written by a newer Conferee; upgrade");
    if (error) throw error;
  }
}

const unavailable = (error: unknown): Fault =>
  error instanceof Fault
    ? error
    : new Fault("store_unavailable", `The store failed: ${messageOf(error)}`, { cause: error });
