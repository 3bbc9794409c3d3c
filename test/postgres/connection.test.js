import { sql } from "kysely";
import { expect, test } from "vitest";
import { Store } from "../../src/store/store.ts";
import { execute, freshDatabase } from "../support/database.js";
import { startGateway } from "../support/gateway.js";
import { startCable } from "../support/outages.js";
import { bodyFor, PATHS } from "../support/scripts.js";

const ask = (gateway) => gateway.send(PATHS.chat, bodyFor("chat", { model: "chat/small" }));

test("many stores can migrate one empty database at once", async () => {
  const url = await freshDatabase();
  const stores = Array.from({ length: 8 }, () => Store.at("unused", url));
  const opened = await Promise.allSettled(stores.map((store) => store.open()));
  await Promise.all(stores.map((store) => store.close()));
  expect(opened.filter(({ reason }) => reason)).toEqual([]);
});

test("a commit whose acknowledgement is lost is not booked twice", async () => {
  const cable = await startCable();
  const gateway = await startGateway({ databaseUrl: cable.url });
  cable.cuts = (chunk) => chunk.includes("COMMIT");
  expect((await ask(gateway)).status).toBe(503);
  delete cable.cuts;
  expect((await ask(gateway)).status).toBe(200);
  expect((await gateway.admin("/usage")).body.total.turns).toBe(2);
  expect(gateway.errors.splice(0)).toHaveLength(1);
});

test("idle connections that the server ends are replaced unnoticed", async () => {
  const gateway = await startGateway();
  await ask(gateway);
  const ours = "pg_stat_activity where datname = current_database() and application_name = 'conferee'";
  const { rowCount } = await execute(gateway.databaseUrl, `select pg_terminate_backend(pid, 5000) from ${ours}`);
  expect(rowCount).toBeGreaterThan(0);
  expect((await ask(gateway)).status).toBe(200);
});

test("timeouts are set after the start-up message, in which PgBouncer refuses them", async () => {
  const cable = await startCable();
  cable.cuts = (chunk) => chunk.includes("_timeout\0") && chunk.includes("database\0");
  const store = Store.at("unused", cable.url);
  await store.open();
  const { rows } = await store.use((db) => sql`show statement_timeout`.execute(db));
  await store.close();
  expect(rows).toEqual([{ statement_timeout: "15s" }]);
});

test("a wrong password is reported, and not repeated", async () => {
  const store = Store.at("unused", Object.assign(new URL(await freshDatabase()), { password: "example-4471" }).href);
  const { message } = await store.open().catch((error) => error);
  await store.close();
  expect(message).toBe('The store failed: password authentication failed for user "conferee"');
});
