import { resolve } from "node:path";
import { type CompiledQuery, Migrator, type RawBuilder, sql } from "kysely";
import { Fault, messageOf } from "../core/fault.ts";
import type { Backend, Db } from "./backend.ts";
import { GroupCommit, type Write } from "./group-commit.ts";
import { MIGRATIONS } from "./migrations/index.ts";
import { postgres } from "./postgres.ts";
import { IN_MEMORY, sqlite } from "./sqlite.ts";

export type { Db };

/** One connection to a SQLite file for the whole process, which then never has to poll for a lock that it holds itself. */
const shared = new Map<string, Store>();

/** The database. Whatever goes wrong in it comes out as a `store_unavailable` Fault. */
export class Store {
  readonly #backend: Backend;
  readonly #place?: string;
  readonly #working = new Set<Promise<unknown>>();
  #users = 0;
  #opening?: Promise<void>;
  readonly #groups = new GroupCommit(
    (work) => this.transaction((db) => Promise.resolve(this.#backend.queue?.(db)).then(() => work(db))),
    (error) => this.refuses(error),
  );

  private constructor(backend: Backend, place?: string) {
    this.#backend = backend;
    this.#place = place;
  }

  /** PostgreSQL if there is a URL, else SQLite in the folder. Each caller must `close` it once. */
  static at(dataDir: string, databaseUrl?: string): Store {
    const place = databaseUrl || dataDir === IN_MEMORY ? undefined : resolve(dataDir);
    const store =
      (place && shared.get(place)) || new Store(databaseUrl ? postgres(databaseUrl) : sqlite(dataDir), place);
    if (place) shared.set(place, store);
    store.#users += 1;
    return store;
  }

  /** Connects and migrates, once. Every other method waits for it. */
  open(): Promise<void> {
    this.#opening ??= this.#backend
      .migrating(() => migrate(this.#backend.db))
      .catch((error) => {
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
    return this.use((db) => (sync ? this.#backend.synced(work) : db.transaction().execute(work)));
  }

  /**
   * Group commit. Returns a function that queues an item and resolves once it is committed. Items queued together,
   * for this `write` and any other, share a transaction.
   */
  grouped<T>(write: Write<T>): (item: T) => Promise<void> {
    return (item) => this.#groups.add(write, item);
  }

  /** The items that `queue` adds before it returns are committed all or none. */
  together<T>(queue: () => T): T {
    return this.#groups.together(queue);
  }

  /** Whether a failure was caused by the values in a row, in a store that works. */
  refuses(error: unknown): boolean {
    return error instanceof Fault && this.#backend.refuses(error.cause);
  }

  get closed(): boolean {
    return this.#users === 0;
  }

  /**
   * Compiles a statement once, since building it costs more than running it. `build` gets values that are their own
   * names, and must use no other parameters.
   */
  statement<Values extends object, Row = unknown>(
    build: (db: Db, values: Values) => { compile(): CompiledQuery },
  ): (db: Db, values: Values) => Promise<Row[]> {
    let compiled: CompiledQuery | undefined;
    return async (db, values) => {
      compiled ??= build(
        this.#backend.db,
        Object.fromEntries(Object.keys(values).map((name) => [name, name])) as Values,
      ).compile();
      const parameters = compiled.parameters.map((name) => values[name as keyof Values]);
      return (await db.executeQuery<Row>({ ...compiled, parameters })).rows;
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
    if (this.#place) shared.delete(this.#place);
    await this.#backend.db.destroy();
  }
}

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
