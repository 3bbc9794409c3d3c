import { resolve } from "node:path";
import { type CompiledQuery, Migrator, type RawBuilder, sql } from "kysely";
import { Fault, messageOf } from "../core/fault.ts";
import type { Backend, Db } from "./backend.ts";
import { GroupCommit, type GroupedWrite } from "./group-commit.ts";
import { MIGRATIONS } from "./migrations/index.ts";
import { postgres } from "./postgres.ts";
import { IN_MEMORY, sqlite } from "./sqlite.ts";

export type { Db };

/** By folder. A process opens each SQLite file once, or it would have to poll for locks that it holds itself. */
const shared = new Map<string, Store>();

/** The database. Whatever goes wrong in it comes out as a `store_unavailable` Fault. */
export class Store {
  readonly #backend: Backend;
  readonly #folder?: string;
  readonly #working = new Set<Promise<unknown>>();
  #users = 0;
  #opening?: Promise<void>;
  readonly #groups = new GroupCommit(
    (work) => this.transaction((db) => Promise.resolve(this.#backend.lockForGroupCommit?.(db)).then(() => work(db))),
    (error) => this.isBadRow(error),
  );

  private constructor(backend: Backend, folder?: string) {
    this.#backend = backend;
    this.#folder = folder;
  }

  /** PostgreSQL if there is a URL, else SQLite in the folder. Each caller must `close` it once. */
  static at(dataDir: string, databaseUrl?: string): Store {
    const folder = databaseUrl || dataDir === IN_MEMORY ? undefined : resolve(dataDir);
    const store =
      (folder && shared.get(folder)) || new Store(databaseUrl ? postgres(databaseUrl) : sqlite(dataDir), folder);
    if (folder) shared.set(folder, store);
    store.#users += 1;
    return store;
  }

  /** Connects and migrates, once. Every other method waits for it. */
  open(): Promise<void> {
    this.#opening ??= this.#backend.migrating(migrate).catch((error) => {
      this.#opening = undefined;
      throw unavailable(error);
    });
    return this.#opening;
  }

  async use<T>(work: (db: Db) => Promise<T>): Promise<T> {
    const working = this.open().then(() => work(this.#backend.db));
    this.#working.add(working);
    try {
      return await working;
    } catch (error) {
      throw unavailable(error);
    } finally {
      this.#working.delete(working);
    }
  }

  /** A commit survives a crash of the process. With `sync` it waits for the disk, and survives a power cut too. */
  transaction<T>(work: (db: Db) => Promise<T>, { sync = false } = {}): Promise<T> {
    return this.use((db) => (sync ? this.#backend.durableTransaction(work) : db.transaction().execute(work)));
  }

  /**
   * Group commit. Returns a function that queues an item and resolves once it is committed. Items queued together,
   * for this `write` and any other, share a transaction.
   */
  grouped<T>(write: GroupedWrite<T>): (item: T) => Promise<void> {
    return (item) => this.#groups.add(write, item);
  }

  /** A transaction that takes its turn among group commits, so that it can't deadlock with one or come between its steps. */
  inOrder(work: (db: Db) => Promise<unknown>): Promise<void> {
    return this.#groups.add(runEach, work);
  }

  /** The items that `queue` adds before it returns are committed all or none. */
  together<T>(queue: () => T): T {
    return this.#groups.together(queue);
  }

  /** Whether a failure was caused by the values in a row, in a store that works. */
  isBadRow(error: unknown): boolean {
    return error instanceof Fault && this.#backend.isBadRow(error.cause);
  }

  /** Removes what copies of deleted rows it can from the disk. */
  async scrub(): Promise<void> {
    await this.use(async () => this.#backend.scrub?.());
  }

  get closed(): boolean {
    return this.#users === 0;
  }

  /**
   * Compiles a statement once, since building it costs more than running it. `build` gets a placeholder for each
   * value. Any other parameter throws: write a constant with `sql.lit`.
   */
  statement<Values extends object, Row = unknown>(
    build: (db: Db, values: Values) => { compile(): CompiledQuery },
  ): (db: Db, values: Values) => Promise<Row[]> {
    let statement: { readonly query: CompiledQuery; readonly names: readonly (keyof Values)[] } | undefined;
    const compile = (values: Values) => {
      const nameOf = new Map(Object.keys(values).map((name) => [`\0${name}`, name as keyof Values]));
      const placeholders = Object.fromEntries([...nameOf].map(([placeholder, name]) => [name, placeholder]));
      const query = build(this.#backend.db, placeholders as Values).compile();
      const names = query.parameters.map((parameter) => {
        const name = nameOf.get(parameter as string);
        if (name === undefined) throw new Error(`The parameter ${parameter} is none of the values of: ${query.sql}`);
        return name;
      });
      return { query, names };
    };
    return async (db, values) => {
      statement ??= compile(values);
      const parameters = statement.names.map((name) => values[name]);
      return (await db.executeQuery<Row>({ ...statement.query, parameters })).rows;
    };
  }

  /** `column in (values)`, as one parameter however many values there are. */
  oneOf(column: string, values: readonly string[]): RawBuilder<boolean> {
    return sql`${sql.ref(column)} in ${this.#backend.listOf(values)}`;
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#opening, this.#groups.idle, ...this.#working]);
    this.#users -= 1;
    if (this.#users > 0) return;
    if (this.#folder) shared.delete(this.#folder);
    await this.#backend.db.destroy();
  }
}

const runEach: GroupedWrite<(db: Db) => Promise<unknown>> = async (db, works) => {
  for (const work of works) await work(db);
};

async function migrate(db: Db): Promise<void> {
  const { error } = await new Migrator({ db, provider: { getMigrations: async () => MIGRATIONS } }).migrateToLatest();
  if (messageOf(error).includes("previously executed migration"))
    throw new Error("it was written by a newer Conferee; upgrade");
  if (error) throw error;
}

function unavailable(error: unknown): Fault {
  if (error instanceof Fault) return error;
  // A refused connection can come as an error with a code and no message.
  return new Fault("store_unavailable", `The store failed: ${messageOf(error) || (error as { code?: string }).code}`, {
    cause: error,
  });
}
