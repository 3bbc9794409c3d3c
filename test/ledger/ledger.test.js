import { describe, expect, onTestFinished, test, vi } from "vitest";
import { listingOf, toUsd } from "../../src/models/prices.ts";
import { startRoute } from "../support/routes.js";
import { ADVICE, ask, bodyFor, DIALECTS, PATHS } from "../support/scripts.js";

/** The executor's two rounds cost $0.003, and the consultation $0.075. */
const models = {
  small: (seen) => ({
    parts: seen.tools.length && !seen.results.length ? [ask(seen)] : ["Answer."],
    usage: { input: 1000, output: 100 },
  }),
  big: () => ({ parts: [ADVICE], usage: { input: 10_000, output: 1000 } }),
};

describe("a turn's record", () => {
  test.each(DIALECTS)("on %s, each model is billed for its own tokens", async (api) => {
    const gateway = await startRoute({ up: api, models });
    const { raw } = await gateway.agent(api).say("Go.");
    expect(raw.usage.cost).toBe(0.078);
    const [turn] = await gateway.turns();
    const round = { type: "message", model: `${api}/small`, input_tokens: 1000, cost_usd: 0.0015 };
    expect(turn).toMatchObject({
      ...{ api, model: "coder", route: "coder", status: "ok", cost_usd: 0.078, cost_complete: true },
      iterations: [round, { type: "advisor_message", model: `${api}/big`, cost_usd: 0.075 }, round],
      consultations: [{ trigger: "executor", status: "ok", question: "Where do I start?", advice: ADVICE }],
    });
    expect((await gateway.admin(`/turns/${turn.id}`)).body).toEqual(turn);
    expect((await gateway.admin("/usage?by=model")).body.data).toMatchObject([
      { group: `${api}/big`, cost_usd: 0.075, consultations: 1 },
      { group: `${api}/small`, cost_usd: 0.003, turns: 1 },
    ]);
  });

  test("the fee is charged for advice, and not for a failure", async () => {
    const gateway = await startRoute({ models, config: { advisor: { fee_usd: 0.01 } } });
    expect((await gateway.agent("chat").say("Go.")).raw.usage.cost).toBe(0.088);
    gateway.upstream.models.big = () => ({ status: 429, message: "slow down" });
    expect((await gateway.agent("chat").say("Again.")).raw.usage.cost).toBe(0.003);
    const failure = { type: "advisor_message", status: 429, message: expect.stringContaining("slow down") };
    expect((await gateway.turns())[1].failed_attempts).toMatchObject([failure, failure, failure]);
    const sums = { cost_usd: 0.091, advisor_cost_usd: 0.085, consultations: 2, failed_consultations: 1 };
    expect((await gateway.admin("/usage")).body.total).toMatchObject(sums);
  });

  test("an unknown price is unknown, not zero", async () => {
    const gateway = await startRoute({ models, config: { models: { small: { price: { input: 1, output: 5 } } } } });
    expect((await gateway.agent("chat").say("Go.")).raw.usage).not.toHaveProperty("cost");
    const [{ cost_usd, cost_complete, iterations }] = await gateway.turns();
    expect([cost_usd, cost_complete, iterations[1].cost_usd]).toEqual([0.003, false, null]);
    const sums = { turns_with_incomplete_cost: 1, estimated_saving_usd: null };
    expect((await gateway.admin("/usage")).body.total).toMatchObject(sums);
  });

  test("a client that leaves during a consultation leaves an aborted turn with what it cost", async () => {
    const leaving = new AbortController();
    const big = () => {
      leaving.abort();
      return { wait: new Promise(() => {}) };
    };
    const gateway = await startRoute({ models: { ...models, big } });
    await expect(
      gateway.send(PATHS.chat, bodyFor("chat", { model: "coder" }), { signal: leaving.signal }),
    ).rejects.toThrow();
    await expect.poll(gateway.turns).toMatchObject([
      {
        status: "aborted",
        cost_complete: false,
        iterations: [{ cost_usd: 0.0015 }, { type: "advisor_message", estimated: true }],
      },
    ]);
  });

  test("with content storage off, no question or advice is kept", async () => {
    const gateway = await startRoute({ models, config: { content: { store: false } } });
    await gateway.agent("chat").say("Go.");
    const turns = await gateway.turns();
    expect(turns).toMatchObject([{ consultations: [{ status: "ok" }] }]);
    expect(JSON.stringify(turns)).not.toMatch(/Where do I start|Add the index/);
  });
});

describe("the admin API", () => {
  /** Over two days: a consulting turn, a plain one, a failed one, and one whose consultation the budget refused. */
  async function withHistory() {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => vi.useRealTimers());
    const gateway = await startRoute({ models, route: { budget: { consultations: 1 } } });
    for (const [time, model, name] of [
      ["2027-03-01T10:00:00Z", "coder", "a"],
      ["2027-03-01T23:59:59Z", "chat/small", "b"],
      ["2027-03-02T00:00:00Z", "chat/missing", "b"],
      ["2027-03-02T12:00:00Z", "coder", "a"],
    ]) {
      vi.setSystemTime(time);
      await gateway.json(PATHS.chat, bodyFor("chat", { model }), { headers: { "x-conferee-conversation": name } });
    }
    return gateway;
  }

  test("filters and pages turns, newest first", async () => {
    const gateway = await withHistory();
    const ids = (await gateway.turns()).map(({ id }) => id);
    for (const [query, expected] of Object.entries({
      "limit=2": [3, 2],
      [`limit=1&before=${ids[2]}`]: [1],
      "route=coder": [3, 0],
      "model=chat/small": [1],
      "key=none": [],
      "conversation=b": [2, 1],
      "status=error": [2],
      "consulted=true": [0],
      "consulted=false&route=coder": [3],
      "since=2027-03-02": [3, 2],
      "until=2027-03-01": [1, 0],
      "since=2027-03-01T12:00:00%2B01:00&until=2027-03-02T00:00:00Z": [1],
    })) {
      const { data } = (await gateway.admin(`/turns?${query}`)).body;
      expect(
        data.map(({ id }) => ids.indexOf(id)),
        query,
      ).toEqual(expected);
    }
  });

  test("sums by day, route, key and conversation, and shows a loss", async () => {
    const gateway = await withHistory();
    for (const [query, expected] of Object.entries({
      "by=day": ["2027-03-01 2 0.0795", "2027-03-02 2 0.003"],
      "by=day&since=2027-03-02&route=coder": ["2027-03-02 1 0.003"],
      "by=route": [" 2 0.0015", "coder 2 0.081"],
      "by=route&until=2027-03-01&model=messages/big": ["coder 0 0.075"],
      "by=key": [" 4 0.0825"],
      "by=conversation": ["a 2 0.081", "b 2 0.0015"],
      "by=conversation&limit=1": ["a 2 0.081"],
    })) {
      const { data } = (await gateway.admin(`/usage?${query}`)).body;
      expect(
        data.map(({ group, turns, cost_usd }) => `${group} ${turns} ${cost_usd}`),
        query,
      ).toEqual(expected);
    }
    expect((await gateway.admin("/usage")).body.total).toMatchObject({
      ...{ turns: 4, failed_turns: 1, consult_rate: 0.25, cost_usd: 0.0825 },
      ...{ estimated_advisor_only_cost_usd: 0.015, estimated_saving_usd: -0.066 },
    });
  });

  test("refuses bad queries, and callers without the token", async () => {
    const gateway = await startRoute({});
    const bad = [
      "/turns?limit=0",
      "/turns?since=May",
      "/turns?rout=a",
      "/usage?by=week",
      "/usage?by=conversation&model=a",
    ];
    for (const path of bad) expect((await gateway.admin(path)).status, path).toBe(400);
    expect((await gateway.admin("/turns/turn_none")).status).toBe(404);
    for (const path of ["/admin/turns", "/admin/usage"]) expect((await gateway.json(path)).status).toBe(401);
  });
});

describe("prices", () => {
  const usage = { input: 1000, output: 1000, cacheRead: 1000, cacheWrite: 1000 };

  test.each([
    ["the published rates", undefined, {}, 0.02205],
    ["the hour-long cache rate", undefined, { cacheWrite1h: 1000 }, 0.0243],
    ["the long-context tier", undefined, { input: 300_000 }, 1.8306],
    ["the price of searches", undefined, { serverTools: { web_search_requests: 2 } }, 0.04205],
    ["a cost that the provider reports", undefined, { costUsd: 0.5 }, 0.5],
    ["a configured price before any other", { input: 1, output: 2 }, { costUsd: 0.5 }, 0.005],
  ])("use %s", (_, own, more, usd) => {
    expect(toUsd(listingOf("claude-sonnet-4-5", "anthropic", own).costOf({ ...usage, ...more }))).toBe(usd);
  });
});
