import { expect, test } from "vitest";
import { until, workspace } from "../support/cli.js";
import { ADMIN_TOKEN, startGateway } from "../support/gateway.js";
import { OUTAGES } from "../support/outages.js";
import { gated } from "../support/pacing.js";
import { PRICES } from "../support/routes.js";
import { ADVICE, bodyFor, PATHS } from "../support/scripts.js";

const TURN_USD = 0.00025;
const routes = { coder: { executor: "chat/small", advisors: [{ model: "chat/big" }] } };

async function withKey(settings, models, config, start = startGateway) {
  const gateway = await start({ models, config: { models: PRICES, routes, ...config } });
  const { id, key } = (await gateway.admin("/keys", { name: "ann", ...settings })).body;
  const say = (model = "chat/small") =>
    gateway.json(PATHS.chat, bodyFor("chat", { model, max_tokens: 20 }), { headers: { "x-api-key": key } });
  return {
    gateway,
    id,
    key,
    status: async (model) => (await say(model)).status,
    edit: (changes) => gateway.admin(`/keys/${id}`, changes, { method: "PATCH" }),
    listed: async () => (await gateway.admin("/keys")).body.data[0],
  };
}

test("an edit counts from the next request, and leaves the other settings as they were", async () => {
  const { status, edit } = await withKey({ budget_usd: 0, budget_period: "daily", models: ["chat/*"], rpm: 100 });
  expect(await status()).toBe(402);
  const { body } = await edit({ budget_usd: 5, name: "Ann" });
  expect(body).toMatchObject({ name: "Ann", budget_usd: 5, budget_period: "daily", models: ["chat/*"], rpm: 100 });
  expect([await status(), await status("coder")]).toEqual([200, 403]);
  await edit({ models: null, budget_usd: null });
  expect(await status("coder")).toBe(200);
});

test("a conversation keeps its advice when its key is edited", async () => {
  const { gateway, key, edit } = await withKey({ budget_usd: 5 });
  const talk = gateway.talk("chat", { model: "coder", key });
  await talk.say("Make the report faster.");
  await edit({ budget_usd: 50 });
  await talk.say("Thanks.");
  expect(gateway.upstream.requestsTo("small").at(-1).has(ADVICE)).toBe(true);
  expect(gateway.upstream.requestsTo("big")).toHaveLength(1);
});

test("a new budget or period counts what the key has already spent", async () => {
  const { status, edit, listed } = await withKey();
  await status();
  expect((await listed()).spent_usd).toBe(TURN_USD);
  await edit({ budget_usd: TURN_USD });
  expect(await status()).toBe(402);
  await edit({ budget_usd: 1, budget_period: "monthly" });
  await status();
  expect((await edit({ budget_period: "total" })).body.spent_usd).toBe(2 * TURN_USD);
});

test.each([
  ["its first budget", {}],
  ["another period", { budget_usd: 1, budget_period: "monthly" }],
])("a turn that is in flight when its key gets %s counts against it", async (_, settings) => {
  const gate = gated(["Done."]);
  const { gateway, status, edit, listed } = await withKey(settings, { small: gate.script });
  const slow = status();
  await gate.asked;
  await edit({ budget_usd: 0.000001, budget_period: "total" }).finally(gate.release);
  expect(await slow).toBe(200);
  await until(async () => (await listed()).spent_usd);
  expect([(await listed()).spent_usd, await status()]).toEqual([(await gateway.turns())[0].cost_usd, 402]);
});

test.each([
  ["its first budget", {}],
  ["another period", { budget_usd: 1, budget_period: "monthly" }],
])("a run's call that is in flight when its key gets %s stops the next", async (_, settings) => {
  const gate = gated([{ call: "unknown", input: {} }]);
  const agents = { dba: { model: "chat/small", mode: "direct" } };
  const { gateway, key, edit, listed } = await withKey(settings, { small: gate.script }, { agents });
  await gateway.json("/v1/runs", { agent: "dba", task: "Tidy up." }, { headers: { "x-api-key": key } });
  await gate.asked;
  await edit({ budget_usd: 0.000001, budget_period: "total" }).finally(gate.release);
  await until(async () => (await gateway.admin("/runs?status=failed")).body.data.length);
  expect(gateway.upstream.requests).toHaveLength(1);
  expect((await listed()).spent_usd).toBe((await gateway.admin("/usage")).body.total.cost_usd);
});

test("a gateway that stops right after such a turn still counts it, and only once", async () => {
  const gate = gated(["Done."]);
  const { gateway, status, edit, listed } = await withKey({}, { small: gate.script });
  const slow = status();
  await gate.asked;
  await edit({ budget_usd: 1 }).finally(gate.release);
  expect([await slow, await status()]).toEqual([200, 200]);
  await gateway.restart();
  expect((await listed()).spent_usd).toBe((await gateway.admin("/usage")).body.total.cost_usd);
});

test("such a turn is counted even if the store takes it only at a later try", async () => {
  const gate = gated(["Done."]);
  const [startFailing] = Object.values(OUTAGES);
  const { gateway, status, edit, listed } = await withKey({}, { small: gate.script }, {}, startFailing);
  const slow = status();
  await gate.asked;
  await edit({ budget_usd: 1 });
  const mend = await gateway.fail();
  gate.release();
  expect(await slow).toBe(503);
  await gateway.engine.recover();
  await mend();
  await gateway.restart();
  gateway.errors.length = 0;
  expect((await listed()).spent_usd).toBe((await gateway.turns())[0].cost_usd);
});

test("reserved money is shown apart from what is spent", async () => {
  let release;
  const wait = new Promise((resolve) => (release = resolve));
  const { gateway, status, listed } = await withKey({ budget_usd: 1 }, { small: () => ({ parts: ["Done."], wait }) });
  const slow = status();
  await until(() => gateway.upstream.requests.length);
  expect((await listed()).spent_usd).toBe(0);
  expect((await listed()).reserved_usd).toBeGreaterThan(0);
  release();
  await slow;
  expect(await listed()).toMatchObject({ spent_usd: (await gateway.turns())[0].cost_usd, reserved_usd: 0 });
});

test("a bad edit, an unknown key and a revoked one are refused", async () => {
  const { gateway, id, edit, listed } = await withKey({ rpm: 5 });
  for (const changes of [{ rpm: 0 }, { name: null }, { key: "cfk_mine" }, { budget_period: "daily" }, { models: "," }])
    expect((await edit(changes)).status).toBe(400);
  expect(await listed()).toMatchObject({ name: "ann", rpm: 5 });
  expect((await gateway.admin("/keys/key_0", { rpm: 1 }, { method: "PATCH" })).status).toBe(404);
  await gateway.admin(`/keys/${id}`, undefined, { method: "DELETE" });
  expect((await edit({ rpm: 1 })).status).toBe(409);
});

test.each([
  ["chat/{small, big} coder,messages/*", ["chat/{small,big}", "coder", "messages/*"], undefined],
  [["*", "{chat/a,chat/b}", "co*"], ["*", "{chat/a,chat/b}", "co*"], undefined],
  ["codr, chta/small", ["codr", "chta/small"], [/"codr" matches no route.*coder/, /"chta\/small" names no provider/]],
])("the model list %j is split outside braces, and a typo gets a warning", async (given, models, warnings) => {
  const { body } = await (await withKey()).edit({ models: given });
  expect(body.models).toEqual(models);
  expect(body.warnings).toEqual(warnings?.map((warning) => expect.stringMatching(warning)));
});

test("the metrics give each key's spend under its name", async () => {
  const { gateway, id, status } = await withKey({ budget_usd: 2 });
  await status();
  const metrics = await gateway.send("/metrics", undefined, { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } });
  expect(await metrics.text()).toContain(`conferee_key_spent_usd{key="ann",key_id="${id}"} ${TURN_USD}`);
});

test("the command line edits a key by its name, and asks which when two share one", async () => {
  const { run } = workspace({ routes: { coder: { executor: "demo/executor" } } });
  const made = await run("keys", "create", "ci", "--models", "codr", "--rpm", "5");
  expect(made.err).toContain('"codr" matches no route');
  const edited = await run("keys", "edit", "ci", "--budget", "7", "--no-rpm", "--json");
  expect(JSON.parse(edited.out)).toMatchObject({ budget_usd: 7, rpm: null, models: ["codr"] });
  await run("keys", "create", "ci");
  const { code, err } = await run("keys", "revoke", "ci");
  expect([code, err]).toEqual([1, expect.stringContaining(`" is ${JSON.parse(edited.out).id}`)]);
});

test("after a key is replaced by one of the same name, that name means the live one", async () => {
  const { gateway, id } = await withKey();
  await gateway.admin(`/keys/${id}`, undefined, { method: "DELETE" });
  expect((await gateway.engine.keys.names()).idOf("ann")).toBe(id);
  const { body: successor } = await gateway.admin("/keys", { name: "ann" });
  expect((await gateway.engine.keys.names()).idOf("ann")).toBe(successor.id);
});
