import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { type Dialect, SqliteDialect, type SqliteStatement } from "kysely";
import Database from "libsql";

export const IN_MEMORY = ":memory:";
const MAX_STATEMENTS = 500;

/** The database in `dataDir`, made on first use and readable by its owner alone. */
export function sqliteDialect(dataDir: string): Dialect {
  return new SqliteDialect({
    async database() {
      const database = new Database(dataDir === IN_MEMORY ? IN_MEMORY : createFile(dataDir), { timeout: 2000 });
      // In WAL mode with normal syncing, a commit survives a crash of the process without waiting for the disk.
      database.exec("pragma journal_mode = wal; pragma synchronous = normal; pragma secure_delete = fast");
      const statements = new Map<string, SqliteStatement>();
      return {
        close: () => void database.close(),
        prepare(sql) {
          if (statements.size >= MAX_STATEMENTS) statements.clear();
          // Taking the write lock at once lets a transaction wait for another process instead of failing midway.
          const statement =
            statements.get(sql) ?? (database.prepare(sql === "begin" ? "begin immediate" : sql) as SqliteStatement);
          // A pragma takes effect when it is prepared.
          if (!sql.startsWith("pragma")) statements.set(sql, statement);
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
