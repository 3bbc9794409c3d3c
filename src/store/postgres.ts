import { Kysely, PostgresDialect, sql } from "kysely";
import type { Backend, Db } from "./backend.ts";

const CONNECT_MS = 5000;
const QUERY_MS = 15_000;
/** Any number will do that no other program on the database locks. */
const GROUP_LOCK = 4141_4141;

async function openPool(connectionString: string) {
  const { Pool, TypeOverrides, types } = (await import("pg")).default;
  const numbers = new TypeOverrides();
  numbers.setTypeParser(types.builtins.INT8, Number);
  const pool = new Pool({
    connectionString,
    types: numbers,
    application_name: "conferee",
    allowExitOnIdle: true,
    keepAlive: true,
    connectionTimeoutMillis: CONNECT_MS,
    statement_timeout: QUERY_MS,
    query_timeout: QUERY_MS + CONNECT_MS,
    // A replica that freezes must not hold the others up.
    idle_in_transaction_session_timeout: QUERY_MS,
  });
  // A lost connection fails its query, which is where we hear of it. Unheard, the event would end the process.
  const ignore = () => {};
  return pool.on("error", ignore).on("connect", (client) => client.on("error", ignore));
}

export function postgres(url: string): Backend {
  const db: Db = new Kysely({ dialect: new PostgresDialect({ pool: () => openPool(url) }) });
  return {
    db,
    // Kysely takes a lock and a transaction by itself here.
    migrating: (migrate) => migrate(),
    synced: (work) => db.transaction().execute(work),
    queue: (transaction) => sql`select pg_advisory_xact_lock(${sql.lit(GROUP_LOCK)})`.execute(transaction),
    listOf: (values) => sql`(select unnest(${values}::text[]))`,
  };
}
