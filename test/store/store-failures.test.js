import { describe, expect, test } from "vitest";
import { prune } from "../../src/store/prune.ts";
import { Store } from "../../src/store/store.ts";
import { until } from "../support/cli.js";
import { freshDatabase } from "../support/database.js";
import { scratchFolder, startGateway } from "../support/gateway.js";
import { OUTAGES } from "../support/outages.js";
import { bodyFor, PATHS } from "../support/scripts.js";

/** An answer costs $150. */
const config = { models: { "chat/small": { price: { input: 1e6, output: 0 } } } };
const ANSWER = { parts: ["Answer."], usage: { input: 150, output: 20 } };

async function withKey(gateway, settings) {
  const { key } = (await gateway.admin("/keys", { name: "team", ...settings })).body;
  return (fields) =>
    gateway.send(PATHS.chat, bodyFor("chat", { model: "chat/small", ...fields }), { headers: { "x-api-key": key } });
}

async function openStore({ onTestFinished }) {
  const store = Store.at(scratchFolder(), await freshDatabase());
  onTestFinished(() => store.close());
  return store;
}

const memory = (id, at = 0) => ({ id, at, record: "{}" });
const memoriesIn = async (store) =>
  (await store.use((db) => db.selectFrom("memories").select("id").orderBy("id").execute())).map(({ id }) => id);

describe.each(Object.keys(OUTAGES))("when the store says %j", (words) => {
  test("no answer is given and nothing more is spent; once it mends, the cost is booked and counts", async () => {
    const gateway = await OUTAGES[words]({ config });
    const ask = await withKey(gateway, { budget_usd: 400, rpm: 100 });
    const bothAsked = until(() => gateway.upstream.requests.length === 2).then(gateway.fail);
    gateway.upstream.models.small = () => ({ ...ANSWER, wait: bothAsked });

    const [plain, streamed] = await Promise.all([ask(), ask({ stream: true })]);
    expect(plain.status).toBe(503);
    expect((await plain.json()).error.message).toMatch(new RegExp(`^The store failed: .*${words}`));
    const events = await streamed.text();
    expect(events).toContain("The store failed");
    expect(events).not.toContain('"finish_reason":"stop"');
    expect((await ask()).status).toBe(503);
    expect((await gateway.send("/readyz")).status).toBe(503);
    expect(gateway.upstream.requests).toHaveLength(2);

    await (await bothAsked)();
    await until(async () => (await gateway.turns()).length);
    expect((await gateway.send("/readyz")).status).toBe(200);
    expect([(await ask()).status, (await ask()).status]).toEqual([200, 402]);
    expect((await gateway.turns()).map(({ status, cost_usd }) => [status, cost_usd])).toEqual([
      ["error", 150],
      ["error", 150],
      ["ok", 150],
    ]);
    expect((await gateway.admin("/keys")).body.data[0].spent_usd).toBe(450);
    expect(gateway.errors.splice(0).join()).toContain(words);
  });
});

test("a caller who can't be checked is refused, and only the operator hears the database's reason", async () => {
  const gateway = await startGateway();
  await withKey(gateway);
  for (const [path, table] of [
    ["/v1/models", "keys"],
    ["/admin/keys", "sessions"],
  ]) {
    await gateway.engine.store.use((db) => db.schema.dropTable(table).execute());
    const { status, body } = await gateway.json(path, undefined, { headers: { authorization: "Bearer cfs_guess" } });
    expect([status, body.error.message]).toEqual([503, expect.not.stringContaining(table)]);
    expect(gateway.errors.splice(0).join()).toContain(table);
  }
});

test("a row that is refused takes down only what was queued together with it", async (context) => {
  const store = await openStore(context);
  const save = store.grouped((db, rows) => db.insertInto("memories").values(rows).execute());
  const saved = await Promise.allSettled([
    save(memory("a")),
    store.together(() => Promise.all([save(memory("b")), save(memory("c", null))])),
    save(memory("d")),
  ]);
  expect(saved.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
  expect(await memoriesIn(store)).toEqual(["a", "d"]);
});

test("other work goes on between the batches of a pruning", async (context) => {
  const store = await openStore(context);
  const rows = Array.from({ length: 3000 }, (_, index) => memory(`old${index}`));
  await store.use((db) =>
    db
      .insertInto("memories")
      .values([...rows, memory("new", Date.now())])
      .execute(),
  );
  let otherWork = 0;
  const batches = [];
  async function use(work) {
    const result = await store.use(work);
    if (result.numAffectedRows) batches.push(otherWork);
    setImmediate(() => otherWork++);
    return result;
  }
  await prune(
    { use, transaction: (work) => store.transaction(work) },
    { retention: { content: true, ms: 60_000, home: null } },
  );
  expect(batches.length).toBeGreaterThan(2);
  expect(new Set(batches).size).toBe(batches.length);
  expect(await memoriesIn(store)).toEqual(["new"]);
});

test.each([
  ["a NUL in its text", "a\0b"],
  ["a NUL in an item's id", [{ raw: { type: "web_search_call", id: "a\0b" } }, "Answer."]],
  ["a fraction of a token", { ...ANSWER, usage: { input: 1.5, output: 0.5 } }],
])("a turn with %s is answered and stored", async (_, reply) => {
  const gateway = await startGateway({ models: { small: () => reply } });
  const { status, body } = await gateway.json(PATHS.responses, bodyFor("responses", { model: "responses/small" }));
  expect(status).toBe(200);
  expect((await gateway.json(`/v1/responses/${body.id}`)).body).toEqual(body);
  expect(await gateway.turns()).toMatchObject([{ status: "ok" }]);
});

test("a turn whose cost overflows the sums doesn't keep later turns out", async () => {
  const gateway = await startGateway({ config, models: { small: () => ({ ...ANSWER, usage: { input: 9e15 } }) } });
  const ask = await withKey(gateway);
  await ask();
  gateway.upstream.models.small = () => ANSWER;
  expect((await ask()).status).toBe(200);
  expect(await gateway.turns()).toHaveLength(2);
  expect((await gateway.admin("/usage")).body.total.turns).toBe(2);
  gateway.errors.length = 0;
});

test("a NUL in an id or a filter finds nothing", async () => {
  const gateway = await startGateway();
  const { id } = (await gateway.json(PATHS.responses, bodyFor("responses", { model: "chat/small" }))).body;
  const continuing = (fields) =>
    gateway.json(PATHS.responses, bodyFor("responses", { model: "chat/small", ...fields }));
  const misses = await Promise.all([
    gateway.json(`/v1/responses/${id}%00`),
    gateway.json("/v1/runs/%00"),
    gateway.admin("/turns/%00"),
    gateway.admin("/keys/%00", {}, { method: "DELETE" }),
    continuing({ previous_response_id: `${id}\0` }),
    continuing({ input: [{ type: "item_reference", id: "\0" }] }),
  ]);
  expect(misses.map(({ status }) => status)).toEqual(misses.map(() => 404));
  for (const path of ["/turns?conversation=%00", "/turns?model=chat/small%00", "/usage?route=%00"])
    expect((await gateway.admin(path)).body.data).toEqual([]);
});
