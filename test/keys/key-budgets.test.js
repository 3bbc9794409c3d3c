import { describe, expect, test, vi } from "vitest";
import { Reservations } from "../../src/keys/reservations.ts";
import { until } from "../support/cli.js";
import { gated } from "../support/pacing.js";
import { skip } from "../support/runs.js";
import { ADVICE, advisor, advisorsIn, ask } from "../support/scripts.js";
import { keyOn, start } from "./keyed-gateway.js";

describe("budgets", () => {
  test.for([
    { budget_period: "total", after: [402, 402] },
    { budget_period: "monthly", after: [402, 200] },
    { budget_period: "daily", after: [200, 200] },
  ])("a spent $budget_period budget gives $after the next day and month", async ({ budget_period, after }, context) => {
    context.onTestFinished(() => vi.useRealTimers());
    vi.setSystemTime("2030-03-10T00:00Z");
    const key = await keyOn(await start(), { budget_usd: 0.0001, budget_period });
    expect([await key.status(), await key.spent(), await key.status()]).toEqual([200, 0.00025, 402]);
    vi.setSystemTime("2030-03-11T00:00Z");
    expect(await key.status()).toBe(after[0]);
    vi.setSystemTime("2030-04-01T00:00Z");
    expect(await key.status()).toBe(after[1]);
  });

  test.each([
    { what: "plain turns", fields: {}, budget_usd: 0.005 },
    { what: "several choices", fields: { n: 8 }, budget_usd: 0.005 },
    {
      what: "many consultations",
      fields: { tools: [advisor({ model: "big", max_uses: 12, max_tokens: 100 })] },
      budget_usd: 0.07,
    },
    { what: "fees", fields: { tools: [advisor({ model: "big", max_tokens: 100 })] }, budget_usd: 0.03, fee_usd: 0.01 },
  ])("racing $what overrun a budget by at most one turn", async ({ fields, budget_usd, fee_usd }) => {
    const racers = 20;
    let release;
    const wait = new Promise((resolve) => (release = resolve));
    const small = (seen) => ({
      parts: advisorsIn(seen).length && !seen.results.length ? Array(12).fill(ask(seen)) : ["Done."],
      usage: { input: 0, output: 100 * (seen.body.n ?? 1) },
      wait,
    });
    const big = () => ({ parts: [ADVICE], usage: { input: 0, output: 100 } });
    const gateway = await start({ models: { small, big }, config: { advisor: { fee_usd } } });
    const key = await keyOn(gateway, { budget_usd });
    const racing = Promise.all(Array.from({ length: racers }, () => key.status({ max_tokens: 100, ...fields })));
    await until(
      async () => (await key.reserved()) >= budget_usd || gateway.upstream.requests.length === racers,
    ).finally(release);
    expect(new Set(await racing)).toEqual(new Set([200, 402]));
    const costs = (await gateway.turns()).map((turn) => turn.cost_usd);
    expect(costs.length).toBeGreaterThan(1);
    expect(await key.spent()).toBeCloseTo(
      costs.reduce((sum, cost) => sum + cost),
      9,
    );
    expect(await key.spent()).toBeLessThanOrEqual(budget_usd + Math.max(...costs));
  });

  test("requests without an output cap are not taken to be short", async () => {
    const small = () => ({ parts: ["Long."], usage: { input: 10, output: 32_000 }, wait: 30 });
    const key = await keyOn(await start({ models: { small } }), { budget_usd: 0.3 });
    await Promise.all(Array.from({ length: 20 }, () => key.status({ max_tokens: undefined })));
    expect(await key.spent()).toBe(0.32002);
  });

  test("parallel turns on a route reserve for the call in hand, not for all the advice that they might get", async () => {
    const gate = gated(["Done."]);
    const gateway = await start({ models: { small: gate.script } });
    const key = await keyOn(gateway, { budget_usd: 0.1 });
    const racing = Promise.all(Array.from({ length: 7 }, () => key.status({ model: "coder" })));
    await until(() => gateway.upstream.requests.length === 7).finally(gate.release);
    expect(await racing).toEqual(Array(7).fill(200));
  });

  test("a request that only reservations keep out waits for them, and then is told to try again", async (context) => {
    const gate = gated(["Done."]);
    const key = await keyOn(await start({ models: { small: gate.script } }), { budget_usd: 0.005 });
    const first = key.status();
    await gate.asked;
    let refused;
    key.say().then((answer) => (refused = answer));
    await until(() => refused ?? void skip(1000, context));
    expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "2"]);
    const patient = key.status();
    gate.release();
    expect([await first, await patient]).toEqual([200, 200]);
  });

  test("a turn that has begun is finished, though its own calls spend the budget", async () => {
    const key = await keyOn(await start(), { budget_usd: 0.00001 });
    expect([await key.status({ model: "coder" }), await key.status()]).toEqual([200, 402]);
  });

  test("a turn that its client abandons is charged, and one that the provider refuses is not", async () => {
    const models = { small: () => ({ wait: 60_000 }), big: () => ({ status: 400 }) };
    const gateway = await start({ models });
    const key = await keyOn(gateway, { budget_usd: 1 });
    expect([await key.status({ model: "big", max_tokens: 1e15 }), await key.spent()]).toEqual([400, 0]);
    const leaving = new AbortController();
    const left = key.say({}, "chat", { signal: leaving.signal }).catch(() => {});
    await until(() => gateway.upstream.requestsTo("small").length);
    leaving.abort();
    await left;
    const turn = await until(async () => (await gateway.turns())[1]);
    expect(turn.status).toBe("aborted");
    expect(turn.cost_usd).toBeGreaterThan(0);
    expect(await key.spent()).toBe(turn.cost_usd);
  });

  test("a reservation lapses once its process is gone, and not while its turn goes on", async (context) => {
    let release;
    const wait = new Promise((resolve) => (release = resolve));
    const gateway = await start({ models: { small: () => ({ parts: ["Done."], wait }) } });
    const key = await keyOn(gateway, { budget_usd: 1 });
    const slow = key.status();
    await until(() => gateway.upstream.requests.length);
    const reserved = await key.reserved();
    const silent = new Reservations(gateway.engine.store);
    const account = { owner: key.id, period: "" };
    const lost = await silent.reserve(account, { nanos: 1e9, period: "total" }, 1e9);

    await gateway.engine.recover();
    expect(await key.reserved()).toBeCloseTo(1 + reserved, 9);
    skip(11_000, context);
    await gateway.engine.recover();
    expect(await key.reserved()).toBe(reserved);

    release();
    expect(await slow).toBe(200);
    // A process that was only frozen still pays for its turn.
    await silent.settle({ ...account, finished: [lost], cost: 5e8 });
    expect(await key.spent()).toBeCloseTo(0.5 + (await gateway.turns())[0].cost_usd, 9);
  });

  test("a period without a budget is refused, since the key would have no limit", async () => {
    const { status, body } = await (await start()).admin("/keys", { name: "test", budget_period: "daily" });
    expect([status, body.error.message]).toEqual([400, "budget_period: a period limits nothing without a budget"]);
  });

  test.each([
    ["chat", "service_tier", "priority"],
    ["responses", "service_tier", "priority"],
    ["messages", "speed", "fast"],
  ])("on %s, a budget can't be stretched by %s: %s, which the ledger can't price", async (api, field, tier) => {
    const gateway = await start();
    const { status, body } = await (await keyOn(gateway, { budget_usd: 1 })).say({ [field]: tier }, api);
    expect([status, body.error.message]).toEqual([403, expect.stringMatching(new RegExp(`^${field}: .*price`))]);
    expect(await (await keyOn(gateway)).status({ [field]: tier }, api)).toBe(200);
  });

  test("no unpriced model can be reached under a budget, and a budget of nothing buys nothing", async () => {
    const routes = {
      falling: { executor: "small", fallbacks: ["unpriced"] },
      advised: { executor: "small", advisors: [{ model: "big", fallbacks: ["unpriced"] }] },
    };
    const gateway = await start({ config: { routes } });
    const key = await keyOn(gateway, { budget_usd: 1 });
    const named = ["unpriced", "falling", "advised"].map((model) => ({ model }));
    for (const fields of [...named, { tools: [advisor({ model: "unpriced" })] }]) {
      const { status, body } = await key.say(fields);
      expect([status, body.error.message]).toEqual([403, expect.stringMatching(/may not use.*unpriced/)]);
    }
    expect(await (await keyOn(gateway, { budget_usd: 0 })).status()).toBe(402);
    expect(gateway.upstream.requests).toEqual([]);
  });
});
