import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { onTestFinished } from "vitest";

/** Set by test/postgres/run, and then tests store in PostgreSQL. */
export const POSTGRES = process.env.CONFEREE_TEST_POSTGRES;

export async function connectTo(url) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  return client;
}

export async function execute(url, statement) {
  const client = await connectTo(url);
  return client.query(statement).finally(() => client.end());
}

/** The URL of an empty database for one test, or undefined when testing on SQLite. */
export async function freshDatabase() {
  if (!POSTGRES) return undefined;
  const name = `test_${randomUUID().slice(0, 8)}`;
  await execute(POSTGRES, `create database ${name}`);
  onTestFinished(() => execute(POSTGRES, `drop database ${name} with (force)`));
  return new URL(name, POSTGRES).href;
}

/** As one text: SQLite's files, or every row in PostgreSQL. */
export async function everythingStored({ dataDir, databaseUrl }) {
  if (databaseUrl) return (await execute(databaseUrl, "select database_to_xml(true, false, '') as all")).rows[0].all;
  return readdirSync(dataDir)
    .map((name) => readFileSync(join(dataDir, name), "latin1"))
    .join();
}
