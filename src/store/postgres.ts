import { Kysely, PostgresDialect, type PostgresPool, type PostgresPoolClient, sql } from "kysely";
import type { PoolClient } from "pg";
import type { Backend, Db } from "./backend.ts";

const CONNECT_MS = 5000;
const QUERY_MS = 15_000;
/** Indexing a large table takes longer than a request's query may. */
const MIGRATION_MS = 3_600_000;
/** Less than a query may wait, so that a replica that freezes in a transaction delays the others but fails none. */
const IDLE_MS = 10_000;
/** The SQLSTATE classes for bad data, broken constraints, and values too large to index. */
const ABOUT_A_ROW = /^(22|23|54)...$/;
/** Any number will do that no other program on the database locks. */
const GROUP_LOCK = 4141_4141;

/** PgBouncer refuses these as start-up parameters. One that the URL gives has the source `client`, and stays. */
const setTimeouts = (queryMs: number) => `
  select set_config(name, ms::text, false)
  from (values ('statement_timeout', ${queryMs}), ('idle_in_transaction_session_timeout', ${IDLE_MS})) as ours (name, ms)
  join pg_settings using (name) where source <> 'client'`;

async function openPool(connectionString: string, queryMs: number): Promise<PostgresPool> {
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
    query_timeout: queryMs + CONNECT_MS,
    onConnect: (client) => client.query(setTimeouts(queryMs)),
  });
  // A lost connection also fails its query, which reports it. An error event with no listener would end the process.
  const ignore = () => {};
  pool.on("error", ignore).on("connect", (client) => client.on("error", ignore));
  return { connect: () => pool.connect().then(closingOnFailure), end: () => pool.end() };
}

/** PostgreSQL's text can't hold NUL. Content is stored as JSON, which escapes it, so this alters only names. */
function storable(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(storable);
  return typeof value === "string" ? value.replaceAll("\0", "\ufffd") : value;
}

/** A connection that has failed is closed, which also rolls back: one that timed out might never answer again. */
function closingOnFailure(client: PoolClient): PostgresPoolClient {
  let failure: Error | undefined;
  async function query(text: string, values: unknown[]) {
    if (failure && text === "rollback") return { rows: [] };
    if (failure) throw failure;
    return client.query(text, values.map(storable)).catch((error) => {
      failure = error;
      throw error;
    });
  }
  return { query, release: () => client.release(failure) } as unknown as PostgresPoolClient;
}

export function postgres(url: string): Backend {
  const connect = (queryMs: number): Db =>
    new Kysely({ dialect: new PostgresDialect({ pool: () => openPool(url, queryMs) }) });
  const db = connect(QUERY_MS);
  return {
    db,
    // Kysely takes a lock and a transaction by itself here.
    migrating(migrate) {
      const withLongTimeout = connect(MIGRATION_MS);
      return migrate(withLongTimeout).finally(() => withLongTimeout.destroy());
    },
    durableTransaction: (work) => db.transaction().execute(work),
    lockForGroupCommit: (transaction) => sql`select pg_advisory_xact_lock(${sql.lit(GROUP_LOCK)})`.execute(transaction),
    isBadRow: (error) => ABOUT_A_ROW.test(String((error as { code?: string } | undefined)?.code)),
    listOf: (values) => sql`(select unnest(${values}::text[]))`,
  };
}
