import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "libsql";
import { expect, test } from "vitest";
import { until, workspace } from "../support/cli.js";
import { everythingStored } from "../support/database.js";

const post = (url, path, body, key) =>
  fetch(url + path, {
    method: "POST",
    headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
    body: JSON.stringify(body),
  });
const respond = (url, input, key) => post(url, "/v1/responses", { model: "demo/executor", input }, key);
const statusOf = async (url, { id }) => (await fetch(`${url}/v1/responses/${id}`)).status;

/** Two configs in folders of their own, with one home. */
function neighbours(one, other) {
  const first = workspace(one);
  return [first, workspace(other, { HOME: first.folder })];
}

const dataDirOf = ({ out }) => /Data +(.+)/.exec(out)[1];

test.each([{ days: 1e-6 }, { store: false }])(
  "a config with content %j deletes nothing of another's",
  async (content) => {
    const [keeper, other] = neighbours({ content: { days: 365 } }, { content });
    const { url } = await keeper.serve();
    const response = await (await respond(url, "Keep this.")).json();
    const second = await other.serve();
    second.child.kill("SIGTERM");
    await second.exited;
    expect(await statusOf(url, response)).toBe(200);
  },
);

test("a config's content expires by its own rule while only another is serving", async () => {
  const [brief, other] = neighbours({ content: { days: 1e-6 } }, { content: { days: 365 } });
  const asking = brief.start("ask", "--model", "demo/executor", "--advisor", "demo/advisor", "Hi");
  asking.child.stdin.end();
  await asking.exited;
  await sleep(100);
  const server = await other.serve();
  const dataDir = dataDirOf(server);
  const database = new Database(join(dataDir, "conferee.db"));
  const count = (table) => database.prepare(`select count(*) as n from ${table}`).get().n;
  await until(() => count("memories") + count("turn_content") === 0);
  expect(count("turns")).toBe(1);
  database.close();
});

test("one config's key doesn't open another's gateway, and the refusal says why", async () => {
  const spaces = neighbours({ content: { days: 1 } }, { content: { days: 2 } });
  const { key } = JSON.parse((await spaces[0].run("keys", "create", "me", "--json")).out);
  const [own, other] = await Promise.all(spaces.map(async (space) => respond((await space.serve()).url, "Hi", key)));
  expect([own.status, other.status]).toEqual([200, 401]);
  expect((await other.json()).error.message).toContain("another config");
});

test("a key that was made before a folder had a config opens that config's gateway", async () => {
  const space = workspace();
  const { key } = JSON.parse((await space.run("keys", "create", "me", "--json")).out);
  writeFileSync(join(space.folder, "conferee.yaml"), "content: { days: 1 }");
  expect((await respond((await space.serve()).url, "Hi", key)).status).toBe(200);
});

async function reloadWith(space, server, text) {
  writeFileSync(join(space.folder, "conferee.yaml"), text);
  server.child.kill("SIGHUP");
  await until(() => server.err.includes("reloaded"));
}

test("the retention of a config that a reload refuses is never applied", async () => {
  const space = workspace({ content: { days: 365 } });
  const server = await space.serve();
  const response = await (await respond(server.url, "Keep this.")).json();
  await reloadWith(space, server, "content: { store: false }\nagents: { dba: { model: nowhere/big } }");
  expect(server.err).toContain("not reloaded");
  await reloadWith(space, Object.assign(server, { err: "" }), "content: { days: 365 }");
  expect(await statusOf(server.url, response)).toBe(200);
});

test.each([
  ["", "is empty"],
  ["limits: { rounds: 4 }", "needs a restart"],
])("a reload of %j doesn't turn content storage back on", async (text, why) => {
  const space = workspace({ limits: { rounds: 4 }, content: { store: false } });
  const server = await space.serve();
  await reloadWith(space, server, text);
  expect(server.err).toContain(why);
  await respond(server.url, "private-task");
  expect(await everythingStored({ dataDir: dataDirOf(server) })).not.toContain("private-task");
});
