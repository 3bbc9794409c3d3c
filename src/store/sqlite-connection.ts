import { setTimeout as sleep } from "node:timers/promises";
import type { CompiledQuery, DatabaseConnection, QueryResult } from "kysely";
import Database from "libsql";

const MAX_STATEMENTS = 500;
const LOCK_WAIT_MS = 2000;
const LOCK_POLL_MS = 3;

const isLocked = (error: unknown) => /database is locked/.test(String(error));

/** SQLite takes a list as JSON. */
const bindable = (value: unknown) => (Array.isArray(value) ? JSON.stringify(value) : value);

/** A connection that waits for other processes without stopping this one, and stays usable after an error. */
export class SqliteConnection implements DatabaseConnection {
  readonly #database: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();
  /** When the lock that is in the way was first and last met. */
  #locked?: { readonly since: number; readonly seen: number };

  constructor(file: string) {
    // SQLite's own wait for a lock would block the event loop.
    this.#database = new Database(file, { timeout: 0 });
  }

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    if (/^(begin|commit|rollback|pragma \w+ =)/.test(sql)) return this.#control(sql).then(() => ({ rows: [] }));
    const run = () => this.#run<Row>(sql, parameters.map(bindable));
    if (this.#database.inTransaction) return run();
    if (/^(select|with|pragma)/.test(sql)) return this.#retryWhileLocked(run);
    // A prepared write that meets a lock stays in progress and blocks later commits, so the lock is taken first.
    await this.#control("begin");
    try {
      const result = run();
      this.#database.exec("commit");
      return result;
    } finally {
      await this.#control("rollback");
    }
  }

  streamQuery(): never {
    throw new Error("Queries are not streamed.");
  }

  close(): void {
    this.#database.close();
  }

  async #control(sql: string): Promise<void> {
    // After some errors, such as a full disk, SQLite has rolled back by itself.
    if (sql === "rollback" && !this.#database.inTransaction) return;
    // Taking the write lock at once lets a transaction wait for another process instead of failing midway.
    await this.#retryWhileLocked(() => this.#database.exec(sql === "begin" ? "begin immediate" : sql));
    if (sql === "begin") this.#locked = undefined;
  }

  #run<Row>(sql: string, parameters: readonly unknown[]): QueryResult<Row> {
    if (this.#statements.size >= MAX_STATEMENTS) this.#statements.clear();
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    try {
      if (statement.reader) return { rows: statement.all(parameters) as Row[] };
      return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
    } catch (error) {
      this.#statements.delete(sql);
      throw error;
    }
  }

  /** The time limit runs from when the lock was first met, or each queued query would wait all of it out. */
  async #retryWhileLocked<T>(attempt: () => T): Promise<T> {
    for (;;) {
      try {
        return attempt();
      } catch (error) {
        if (!isLocked(error)) throw error;
        const seen = performance.now();
        const since = this.#locked && seen - this.#locked.seen < LOCK_WAIT_MS ? this.#locked.since : seen;
        this.#locked = { since, seen };
        if (seen - since > LOCK_WAIT_MS) throw error;
      }
      await sleep(LOCK_POLL_MS);
    }
  }
}
