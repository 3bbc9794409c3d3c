import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { type Dialect, Kysely, SqliteDialect, type SqliteStatement, sql } from "kysely";
import Database from "libsql";
import type { Backend, Db } from "./backend.ts";

export const IN_MEMORY = ":memory:";
const MAX_STATEMENTS = 500;

/** The database in `dataDir`, made on first use and readable by its owner alone. */
export function sqlite(dataDir: string): Backend {
  const db: Db = new Kysely({ dialect: dialectFor(dataDir) });
  return {
    db,
    async migrating(migrate) {
      // On SQLite, Kysely neither locks out another process nor makes a migration atomic.
      await sql`begin`.execute(db);
      try {
        await migrate();
        await sql`commit`.execute(db);
      } catch (error) {
        await sql`rollback`.execute(db);
        throw error;
      }
    },
    synced: (work) =>
      db.connection().execute(async (connection) => {
        await sql`pragma synchronous = full`.execute(connection);
        return connection
          .transaction()
          .execute(work)
          .finally(() => sql`pragma synchronous = normal`.execute(connection));
      }),
    listOf: (values) => sql`(select value from json_each(${JSON.stringify(values)}))`,
  };
}

function dialectFor(dataDir: string): Dialect {
  return new SqliteDialect({
    async database() {
      const database = new Database(dataDir === IN_MEMORY ? IN_MEMORY : createFile(dataDir), { timeout: 2000 });
      // In WAL mode with normal syncing, a commit survives a crash of the process without waiting for the disk.
      database.exec("pragma journal_mode = wal; pragma synchronous = normal; pragma secure_delete = fast");
      const statements = new Map<string, SqliteStatement>();
      return {
        close: () => void database.close(),
        prepare(text) {
          if (statements.size >= MAX_STATEMENTS) statements.clear();
          // Taking the write lock at once lets a transaction wait for another process instead of failing midway.
          const statement =
            statements.get(text) ?? (database.prepare(text === "begin" ? "begin immediate" : text) as SqliteStatement);
          // A pragma takes effect when it is prepared.
          if (!text.startsWith("pragma")) statements.set(text, statement);
          return statement;
        },
      };
    },
  });
}

/** SQLite gives its journal files the permissions of the database. */
function createFile(dataDir: string): string {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const file = join(dataDir, "conferee.db");
  closeSync(openSync(file, "a", 0o600));
  return file;
}
