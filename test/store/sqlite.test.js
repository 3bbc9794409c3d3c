// What only SQLite has: files, and one lock for all writes.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { prune } from "../../src/store/prune.ts";
import { Store } from "../../src/store/store.ts";
import { everythingStored } from "../support/database.js";
import { scratchFolder, startGateway } from "../support/gateway.js";
import { OUTAGES } from "../support/outages.js";
import { bodyFor, PATHS } from "../support/scripts.js";

async function withRate(rpm) {
  const gateway = await OUTAGES["database is locked"]();
  const headers = { "x-api-key": (await gateway.admin("/keys", { name: "team", rpm })).body.key };
  const status = async () =>
    (await gateway.send(PATHS.chat, bodyFor("chat", { model: "chat/small" }), { headers })).status;
  return { gateway, status };
}

test("only its owner can read the data folder and its files", async () => {
  const { dataDir } = await startGateway();
  const paths = [dataDir, ...readdirSync(dataDir).map((name) => join(dataDir, name))];
  expect(paths).toContain(join(dataDir, "conferee.db-wal"));
  expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
});

test("pruned content doesn't linger in free pages", async ({ onTestFinished }) => {
  const dataDir = scratchFolder();
  const store = Store.at(dataDir);
  onTestFinished(() => store.close());
  const holdsIt = async () => {
    await store.use((db) => sql`pragma wal_checkpoint(truncate)`.execute(db));
    return (await everythingStored({ dataDir })).includes("secret");
  };
  const memory = { id: "old", at: 0, record: "secret".repeat(10_000) };
  await store.use((db) => db.insertInto("memories").values(memory).execute());
  expect(await holdsIt()).toBe(true);
  await prune(store, { retention: { content: true, ms: 1000, home: null } });
  expect(await holdsIt()).toBe(false);
});

test("waiting for a lock doesn't stop the process, and a write goes through once it is free", async () => {
  const { gateway, status } = await withRate(100);
  setTimeout(gateway.fail(), 200);
  expect(await status()).toBe(200);
});

test("a rate is not bypassed while it can't be counted", async () => {
  const { gateway, status } = await withRate(1);
  const mend = gateway.fail();
  expect(await Promise.all(Array.from({ length: 20 }, status))).toEqual(Array(20).fill(503));
  mend();
  expect([await status(), await status()]).toEqual([200, 429]);
  expect(gateway.errors.splice(0)).not.toEqual([]);
});
