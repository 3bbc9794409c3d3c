import { describe, expect, test } from "vitest";
import { callerOf, isLoopback } from "../../src/server/access.ts";
import { workspace } from "../support/cli.js";
import { everythingStored } from "../support/database.js";
import { ADMIN_TOKEN } from "../support/gateway.js";
import { call } from "../support/routes.js";
import { planOf, skip, soon, startAgent, step, verdict } from "../support/runs.js";
import { ADVICE, advisor, ask, DIALECTS } from "../support/scripts.js";
import { coder, keyOn, start } from "./keyed-gateway.js";

describe("access", () => {
  test.each(DIALECTS)("on %s, the first key closes the gateway, and revoking it doesn't reopen it", async (api) => {
    const gateway = await start();
    const say = (key) => gateway.talk(api, { model: "chat/small", key }).say("Hello.");
    await say("anything");
    const { key, revoke } = await keyOn(gateway);
    expect((await say(key)).texts).toEqual(["Answer."]);
    for (const other of ["anything", ADMIN_TOKEN]) await expect(say(other)).rejects.toMatchObject({ status: 401 });
    await revoke();
    await gateway.restart();
    await expect(say(key)).rejects.toThrow(/401.*revoked/);
    expect((await gateway.send("/v1/models")).status).toBe(401);
  });

  test("a key's name may hold the joiners that some scripts are written with, and no other invisible character", async () => {
    const gateway = await start();
    const name = "علی\u200cرضا";
    expect((await gateway.admin("/keys", { name })).body).toMatchObject({ name });
    expect((await gateway.admin("/keys", { name: "ann\u202e" })).status).toBe(400);
  });

  test("a key is neither stored nor listed", async () => {
    const gateway = await start();
    const { id, key, say } = await keyOn(gateway);
    await say();
    for (const text of [await everythingStored(gateway), JSON.stringify((await gateway.admin("/keys")).body)]) {
      expect(text).toContain(id);
      expect(text).not.toContain(key.slice(4));
    }
  });

  test("a client key opens no part of the admin API", async () => {
    const gateway = await start();
    const { id, key } = await keyOn(gateway);
    const calls = [
      ...["/metrics", "/admin/keys", "/admin/turns", "/admin/usage", "/admin/runs"].map((path) => ["GET", path]),
      ...["/admin/keys", "/admin/approvals/a", "/admin/runs/a/cancel"].map((path) => ["POST", path]),
      ["DELETE", `/admin/keys/${id}`],
    ];
    for (const [method, path] of calls) {
      const { status } = await gateway.send(path, undefined, { method, headers: { authorization: `Bearer ${key}` } });
      expect([path, status]).toEqual([path, 401]);
    }
  });

  test("only a loopback address is open before there are keys", async () => {
    const { engine } = await start();
    const bound = (host) => callerOf({ host: "localhost:4141" }, engine.keys, isLoopback(host));
    for (const host of ["127.0.0.1", "127.8.0.2", "localhost", "::1"]) expect(await bound(host)).toEqual({ owner: "" });
    for (const host of ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example.test", "127.0.0.1.example.test"])
      await expect(bound(host)).rejects.toMatchObject({ status: 401 });
  });

  test("settings that make no sense are refused by name, and make no key", async () => {
    const { admin } = await start();
    for (const bad of [{ name: " " }, { models: [","] }, { budget_usd: -1 }, { rpm: 0 }, { budget: 5 }]) {
      const { status, body } = await admin("/keys", { name: "test", ...bad });
      expect([status, body.error.message]).toEqual([400, expect.stringContaining(Object.keys(bad)[0])]);
    }
    expect((await admin("/keys")).body.data).toEqual([]);
  });

  test("conferee keys makes, lists and revokes a key, and a running gateway follows at once", async () => {
    const { serve, run } = workspace();
    const [{ url }, made] = await Promise.all([
      serve(),
      run("keys", "create", "ci", "--models", "demo/{executor,x},coder", "--budget", "5", "--period", "daily"),
    ]);
    const models = () => fetch(`${url}/v1/models`, { headers: { "x-api-key": made.out.trim() } });
    expect((await (await models()).json()).data.map(({ id }) => id)).toEqual(["demo/executor"]);
    await run("keys", "revoke", /key_\w+/.exec(made.err)[0]);
    expect((await models()).status).toBe(401);
    expect((await run("keys", "list")).out).toMatch(/ci .*\$0\.00 .*\$5 daily.*revoked/);
  });
});

describe("model lists", () => {
  test.each([
    ["a listed route, with its own models", ["coder"], { model: "coder" }, 200],
    ["a route's executor, without the route", ["coder"], {}, 403],
    ["a route whose executor is listed", ["chat/*"], { model: "coder" }, 403],
    ["a bare name for a listed model", ["chat/small"], { model: "small" }, 200],
    ["a listed bare name on another provider", ["small"], { model: "messages/small" }, 403],
    ["an unknown model", ["chat/*"], { model: "nowhere/small" }, 403],
    ["any model, on an empty list", [], {}, 403],
    ["a listed advisor", ["chat/*"], { tools: [advisor({ model: "chat/big" })] }, 200],
    ["another advisor", ["chat/small"], { tools: [advisor({ model: "chat/big" })] }, 403],
    ["a listed route's own advisor", ["coder"], { model: "coder", tools: [advisor({ model: "big" })] }, 200],
    [
      "another advisor on a listed route",
      ["coder"],
      { model: "coder", tools: [advisor({ model: "messages/big" })] },
      403,
    ],
    ["an advisor's fallback", ["chat/*"], { tools: [advisor({ fallbacks: ["messages/big"] })] }, 403],
    ["a provider's fallbacks", ["chat/*"], { models: ["big"] }, 403],
    ["a hosted tool", ["chat/*"], { tools: [{ type: "vendor:search" }] }, 200],
    ["a hosted tool's model", ["chat/*"], { tools: [{ type: "vendor:helper", model: "big" }] }, 403],
    ["a hosted tool's parameters", ["chat/*"], { tools: [{ type: "vendor:helper", parameters: { model: "b" } }] }, 403],
  ])("%s", async (_name, models, fields, status) => {
    const gateway = await start();
    expect(await (await keyOn(gateway, { models })).status(fields)).toBe(status);
    expect(gateway.upstream.requests.length > 0).toBe(status === 200);
  });

  test.each([
    ["off the list", { models: ["chat/small"] }, "chat/big"],
    ["without a price, under a budget", { budget_usd: 1 }, "chat/unpriced"],
  ])("an executor can't name a model %s", async (_name, settings, model) => {
    const small = (seen) => (seen.results.length ? "Done." : [ask(seen, { prompt: "Help.", model })]);
    const gateway = await start({ models: { small } });
    const { body } = await (await keyOn(gateway, settings)).say({ tools: [advisor({})] });
    expect(body.choices[0].message.consultations).toMatchObject([{ error: "advisor_invalid_request" }]);
    expect(gateway.upstream.requests.map((seen) => seen.model)).toEqual(["small", "small"]);
  });
});

test("racing requests get exactly their key's rate, and more a minute later", async (context) => {
  const gateway = await start();
  const [limited, other] = [await keyOn(gateway, { rpm: 3 }), await keyOn(gateway, { rpm: 3 })];
  const answers = await Promise.all(Array.from({ length: 8 }, () => limited.say()));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 200, 429, 429, 429, 429, 429]);
  expect(answers.find(({ status }) => status === 429).headers.get("retry-after")).toMatch(/^[1-6]?\d$/);
  expect(await other.status()).toBe(200);
  skip(60_000, context);
  expect(await limited.status()).toBe(200);
});

describe("runs", () => {
  const priced = { price: { input: 1000, output: 1000 } };
  const config = { models: { doer: priced, planner: priced, reviewer: priced } };
  const begin = (key) => key.json("/v1/runs", { agent: "dba", task: "Tidy up." });
  const settled = (key, { id }) =>
    soon(async () => {
      const { body } = await key.json(`/v1/runs/${id}`);
      return !["planning", "running"].includes(body.status) && body;
    });

  test("a run needs its executor, planner and reviewer on the list", async () => {
    const { gateway } = await startAgent();
    const { status, body } = await begin(await keyOn(gateway, { models: ["*/doer", "*/planner"] }));
    expect([status, body.error.message]).toEqual([403, expect.stringContaining("messages/reviewer")]);
  });

  test("a run fails at its next turn once the budget is spent, and no other starts", async () => {
    const { gateway, asked } = await startAgent({ config, replies: [call("peek", { table: "a" })] });
    const key = await keyOn(gateway, { budget_usd: 0.001 });
    const run = await settled(key, (await begin(key)).body);
    expect([run.status, run.reason]).toEqual(["failed", expect.stringContaining("budget")]);
    expect((await begin(key)).status).toBe(402);
    expect(asked("doer")).toHaveLength(1);
  });

  test("a run fails at its next turn once its key is revoked", async () => {
    const replies = [call("peek", { table: "a" })];
    const { gateway, asked } = await startAgent({ replies, onCall: () => key.revoke() });
    const key = await keyOn(gateway);
    const { id } = (await begin(key)).body;
    const run = await settled({ json: () => gateway.admin(`/runs/${id}`) }, { id });
    expect([run.status, run.reason]).toEqual(["failed", expect.stringContaining("revoked")]);
    expect(asked("doer")).toHaveLength(1);
  });

  test("a run and its lessons belong to its key", async () => {
    const { gateway, asked } = await startAgent({
      plan: planOf([step("peek", "a")]),
      replies: [call("peek", { table: "a" })],
      agent: { lessons: true },
      models: { reviewer: () => verdict({ lessons_learned: ["private-lesson"] }) },
    });
    const [mine, theirs] = [await keyOn(gateway), await keyOn(gateway)];
    async function isTaught(key) {
      await settled(key, (await begin(key)).body);
      return asked("planner").at(-1).has("private-lesson");
    }
    expect(await isTaught(mine)).toBe(false);
    const [{ id }] = (await mine.json("/v1/runs")).body.data;
    for (const [path, body] of [[""], ["/events"], ["/cancel", {}], ["/input", { text: "Go." }]])
      expect((await theirs.json(`/v1/runs/${id}${path}`, body)).status).toBe(404);
    expect((await theirs.json("/v1/runs")).body.data).toEqual([]);
    expect([await isTaught(theirs), await isTaught(mine)]).toEqual([false, true]);
  });
});

describe("isolation", () => {
  const headers = { "x-conferee-conversation": "same-name" };

  test.each([
    ["a call", [call("read")]],
    ["text", ["Done."]],
  ])("hidden rounds behind %s come back only for their own key", async (_name, parts) => {
    const small = (seen) => (seen.has("Again.") ? "Bye." : seen.results.length ? parts : [ask(seen)]);
    const gateway = await start({ models: { small } });
    const [mine, theirs] = [await keyOn(gateway), await keyOn(gateway)];
    const talk = ({ key }) => gateway.talk("chat", { model: "coder", tools: ["read"], key, headers });
    const first = talk(mine);
    await first.say("Go.");
    async function restores(key) {
      const replay = talk(key);
      replay.history.push(...first.history);
      await replay.say("Again.");
      return gateway.upstream.requests.at(-1).has(ADVICE);
    }
    expect([await restores(theirs), await restores(mine)]).toEqual([false, true]);
  });

  test("stored responses and their items are found only by their own key", async () => {
    const gateway = await start();
    const [mine, theirs] = [await keyOn(gateway), await keyOn(gateway)];
    const { id, output } = (await mine.say({}, "responses")).body;
    const input = [
      { role: "user", content: "Go." },
      { type: "item_reference", id: output[0].id },
    ];
    const finds = async (key) => [
      (await key.json(`/v1/responses/${id}`)).status === 200,
      (await key.status({ previous_response_id: id }, "responses")) === 200,
      (await key.status({ input: [...input, input[0]] }, "responses")) === 200,
      (await key.json(`/v1/responses/${id}`, undefined, { method: "DELETE" })).status === 200,
    ];
    expect(await finds(theirs)).toEqual([false, false, false, false]);
    expect(await finds(mine)).toEqual([true, true, true, true]);
  });

  test("two keys that name the same conversation each have its whole budget", async () => {
    const gateway = await start({ config: { routes: { coder: { ...coder, budget: { consultations: 1 } } } } });
    const [mine, theirs] = [await keyOn(gateway), await keyOn(gateway)];
    for (const { key } of [mine, mine, theirs]) await gateway.talk("chat", { model: "coder", key, headers }).say("Go.");
    const outcomes = (await gateway.turns()).map(({ consultations }) => consultations[0].status);
    expect(outcomes).toEqual(["ok", "error", "ok"]);
  });
});
