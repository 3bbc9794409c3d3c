import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  CompiledQuery,
  type DatabaseConnection,
  type Driver,
  Kysely,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
  sql,
} from "kysely";
import type { Backend, Db } from "./backend.ts";
import { SqliteConnection } from "./sqlite-connection.ts";

export const IN_MEMORY = ":memory:";
// In WAL mode with normal syncing, a commit survives a crash of the process without waiting for the disk.
const SETTINGS = "pragma journal_mode = wal; pragma synchronous = normal; pragma secure_delete = on";

/** The database in `dataDir`, made on first use and readable by its owner alone. */
export function sqlite(dataDir: string): Backend {
  const db: Db = new Kysely({
    dialect: {
      createDriver: () => driverFor(dataDir),
      createAdapter: () => new SqliteAdapter(),
      createQueryCompiler: () => new SqliteQueryCompiler(),
      createIntrospector: (db) => new SqliteIntrospector(db),
    },
  });
  return {
    db,
    async migrating(migrate) {
      // On SQLite, Kysely neither locks out another process nor makes a migration atomic.
      await sql`begin`.execute(db);
      try {
        await migrate(db);
        await sql`commit`.execute(db);
      } catch (error) {
        await sql`rollback`.execute(db);
        throw error;
      }
    },
    durableTransaction: (work) =>
      db.connection().execute(async (connection) => {
        await sql`pragma synchronous = full`.execute(connection);
        return connection
          .transaction()
          .execute(work)
          .finally(() => sql`pragma synchronous = normal`.execute(connection));
      }),
    scrub: () => sql`pragma wal_checkpoint(truncate)`.execute(db),
    isBadRow: (error) => /constraint failed|too big|datatype mismatch/.test(String(error)),
    listOf: (values) => sql`(select value from json_each(${values}))`,
  };
}

/** Lends its one connection to each caller in turn. */
function driverFor(dataDir: string): Driver {
  let connection: SqliteConnection | undefined;
  let free = Promise.resolve();
  let release: () => void;
  const executing = (text: string) => async (to: DatabaseConnection) =>
    void (await to.executeQuery(CompiledQuery.raw(text)));
  return {
    async init() {
      connection ??= new SqliteConnection(dataDir === IN_MEMORY ? IN_MEMORY : createFile(dataDir));
      await executing(SETTINGS)(connection);
    },
    acquireConnection: () =>
      new Promise((lend) => {
        free = free.then(() => {
          lend(connection as SqliteConnection);
          return new Promise((resolve) => (release = resolve));
        });
      }),
    releaseConnection: async () => release(),
    beginTransaction: executing("begin"),
    commitTransaction: executing("commit"),
    rollbackTransaction: executing("rollback"),
    destroy: () => free.then(() => connection?.close()),
  };
}

/** SQLite gives its journal files the permissions of the database. */
function createFile(dataDir: string): string {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const file = join(dataDir, "conferee.db");
  // Closing a file that SQLite has open elsewhere in this process would drop its locks.
  if (!existsSync(file)) writeFileSync(file, "", { flag: "a", mode: 0o600 });
  return file;
}
