import { expect, test } from "vitest";
import { signInLink } from "../../src/server/console/sign-in-link.ts";
import { workspace } from "../support/cli.js";
import { ADMIN_TOKEN, startGateway } from "../support/gateway.js";
import { skip } from "../support/runs.js";
import { bodyFor } from "../support/scripts.js";

const HOUR_MS = 3_600_000;

const bearing = (token) => ({ headers: { authorization: `Bearer ${token}` } });
const signIn = (gateway, link) => gateway.json("/console/sign-in", { code: link.trim().split("#code=")[1] });
const statusWith = async (gateway, token) => (await gateway.json("/admin/turns", undefined, bearing(token))).status;

test("the page is served with a policy that allows nothing inline or from elsewhere", async () => {
  const gateway = await startGateway();
  const page = await gateway.send("/");
  const policy = page.headers.get("content-security-policy");
  expect(policy).toContain("default-src 'none'");
  expect(policy).toContain("frame-ancestors 'none'");
  expect(policy).not.toMatch(/unsafe|\*|:/);
  expect(page.headers.get("cache-control")).toMatch(/max-age=0$/);
  const assets = (await page.text()).match(/\/assets\/[^"]+/g);
  for (const asset of assets) expect((await gateway.send(asset)).status).toBe(200);
  for (const name of ["missing.js", "..%2F..%2Fcli%2Fmain.js"])
    expect((await gateway.send(`/assets/${name}`)).status).toBe(404);
});

test.each([
  ["is stale", () => signInLink("", ADMIN_TOKEN, Date.now() - 601_000), "has expired"],
  ["is another gateway's", () => signInLink("", "another"), "another admin token"],
  ["has a changed expiry", () => signInLink("", ADMIN_TOKEN).replace("=", "=z"), "incomplete"],
  ["is cut short", () => signInLink("", ADMIN_TOKEN).slice(0, -1), "incomplete"],
])("a sign-in link that %s is refused", async (_, link, why) => {
  const { status, body } = await signIn(await startGateway(), link());
  expect([status, body.error.message]).toEqual([401, expect.stringContaining(why)]);
});

test("the console command prints a link that works once, even after signing out and a restart", async () => {
  const gateway = await startGateway();
  const { out } = await workspace({}, { CONFEREE_ADMIN_TOKEN: ADMIN_TOKEN }).run("console", "--url", gateway.url);
  expect(out).toContain(`${gateway.url}/#code=`);
  expect(out).not.toContain(ADMIN_TOKEN);
  const { session } = (await signIn(gateway, out)).body;
  expect(await statusWith(gateway, session)).toBe(200);
  await gateway.send("/console/sign-out", {}, bearing(session));
  expect(await statusWith(gateway, session)).toBe(401);
  await gateway.restart();
  await gateway.engine.prune();
  expect((await signIn(gateway, out)).body.error.message).toContain("has been used");
});

test("replicas share a link and its session", async () => {
  const first = await startGateway();
  const second = await startGateway({ config: { data_dir: first.dataDir }, databaseUrl: first.databaseUrl });
  const link = signInLink("", ADMIN_TOKEN);
  const answers = await Promise.all([first, second].map((gateway) => signIn(gateway, link)));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 401]);
  const { session } = answers.find(({ status }) => status === 200).body;
  for (const gateway of [first, second]) expect(await statusWith(gateway, session)).toBe(200);
});

test("a session lasts 12 hours, or 30 days if asked, and can't open another", async (context) => {
  const gateway = await startGateway();
  const open = (token, remember) => gateway.json("/console/sign-in", { remember }, bearing(token));
  const [usual, remembered] = [await open(ADMIN_TOKEN), await open(ADMIN_TOKEN, true)].map(({ body }) => body.session);
  const statuses = () => Promise.all([usual, remembered].map((session) => statusWith(gateway, session)));
  expect((await open(usual, true)).status).toBe(401);
  expect(await statuses()).toEqual([200, 200]);
  skip(12.1 * HOUR_MS, context);
  expect(await statuses()).toEqual([401, 200]);
  await gateway.engine.prune();
  expect(await gateway.engine.store.use((db) => db.selectFrom("sessions").select("id").execute())).toHaveLength(1);
  skip(30 * 24 * HOUR_MS, context);
  expect(await statuses()).toEqual([401, 401]);
});

test("changing the admin token ends every session", async () => {
  const env = {};
  const gateway = await startGateway({ env });
  const { session } = (await signIn(gateway, signInLink("", ADMIN_TOKEN))).body;
  env.CONFEREE_ADMIN_TOKEN = "another";
  await gateway.restart();
  expect(await statusWith(gateway, session)).toBe(401);
});

test("the console's endpoints refuse a client key", async () => {
  const gateway = await startGateway();
  const { key } = (await gateway.admin("/keys", { name: "client" })).body;
  const requests = [["setup"], ["runs/run_1/journal"], ["runs/run_1/input", {}], ["runs", {}], ["playground", {}]];
  for (const [path, body] of requests)
    expect((await gateway.json(`/admin/${path}`, body, bearing(key))).status).toBe(401);
  expect((await gateway.json("/console/sign-in", {}, bearing(key))).status).toBe(401);
});

test("the playground counts toward the limit of requests at once, until its client leaves", async () => {
  const models = { small: () => ({ wait: new Promise(() => {}) }) };
  const gateway = await startGateway({ models, config: { limits: { concurrent_turns: 1 } } });
  const play = (model, init) => gateway.admin("/playground", bodyFor("chat", { model }, "Hello."), init);
  const leaving = new AbortController();
  play("chat/small", { signal: leaving.signal }).catch(() => {});
  await expect.poll(() => gateway.upstream.requestsTo("small")).toHaveLength(1);
  expect((await play("demo/executor")).status).toBe(503);
  leaving.abort();
  await expect.poll(async () => (await play("demo/executor")).status).toBe(200);
});

test("the setup names a provider's host and none of its secrets", async () => {
  const config = ({ url }) => ({
    providers: {
      own: { dialect: "chat", base_url: `${url}/secret/v1`, api_key: "secret", headers: { "x-key": "secret" } },
    },
    mcp_servers: { db: { command: "secret", env: { PASSWORD: "secret" } } },
    agents: { dba: { model: "own/small", mcp_servers: ["db"], instructions: "secret" } },
  });
  const gateway = await startGateway({ config });
  const { body } = await gateway.admin("/setup");
  expect(body.providers.find(({ name }) => name === "own").origin).toBe(gateway.upstream.url);
  expect(JSON.stringify(body)).not.toContain("secret");
});
