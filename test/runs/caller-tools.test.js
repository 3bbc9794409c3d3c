import { describe, expect, test } from "vitest";
import { untrustedCheckerFor } from "../../src/tools/untrusted-schema.ts";
import { on, planOf, skip, soon, startAgent, step } from "../support/runs.js";

const input_schema = { type: "object", properties: { table: { type: "string" } }, required: ["table"] };
const SHIP = { name: "ship", description: "Ship a table.", input_schema };

/** Starts a run whose caller runs `ship`. */
async function withShip(tool, options) {
  const dba = await startAgent({ replies: [on("ship", "a")], ...options });
  const post = (fields) => dba.gateway.json("/v1/runs", { agent: "dba", task: "Ship it.", ...fields });
  const run = await dba.settled((await post({ tools: [{ ...SHIP, ...tool }] })).body);
  const send = (result) => dba.gateway.json(`/v1/runs/${run.id}/results`, result);
  return { dba, run, send };
}

describe("a tool that the caller runs", () => {
  test("is planned and approved like any other, and its call is answered once, across a restart", async () => {
    const { dba, run, send } = await withShip({}, { plan: planOf([step("ship", "a")]) });
    expect(run).toMatchObject({ status: "needs_approval", calls: [] });
    const waiting = await dba.approve(run);
    expect(waiting).toMatchObject({ status: "needs_results", calls: [{ name: "ship", arguments: { table: "a" } }] });
    await dba.restart();
    const result = { call: waiting.calls[0].id, output: { rows: 3 } };
    const statuses = (await Promise.all([send(result), send(result)])).map(({ status }) => status);
    expect(statuses.sort()).toEqual([200, 409]);
    expect(await dba.settled(run)).toMatchObject({ status: "completed", calls: [], plans: [{ steps: { 1: "done" } }] });
    expect(dba.told()).toEqual(['{"rows":3}']);
  });

  test("is handed over with a person's edits, and an error leaves its step undone", async () => {
    const { dba, run, send } = await withShip({}, { plan: planOf([step("ship")]) });
    const asked = await dba.approve(run);
    expect((await dba.rule(asked, "approve", { arguments: { table: 5 } })).status).toBe(400);
    const { calls } = await dba.approve(asked, { arguments: { table: "b" } });
    expect(calls).toMatchObject([{ arguments: { table: "b" } }]);
    await send({ call: calls[0].id, output: "No room.", is_error: true });
    expect((await dba.settled(run)).plans[0].steps).toEqual({ 1: "tried" });
    expect(dba.told()).toEqual([expect.stringMatching(/changed this call.*No room/s)]);
  });

  test.each([
    [{}, {}, "high"],
    [{ read_only: true }, {}, "low"],
    [{ risk: "medium" }, {}, "medium"],
    [{ risk: "low", read_only: true }, { "sh*": "critical" }, "critical"],
    [{ risk: "critical" }, { "*": "low" }, "critical"],
    [{ risk: "low" }, { ship: "critical", refund: "critical" }, "critical"],
    [{ risk: null, read_only: null, timeout_s: null }, {}, "high"],
  ])("declared %j under the globs %j has the risk %s", async (tool, risk, expected) => {
    const { run } = await withShip(tool, { agent: { risk, approve_from: "low" } });
    expect(run.pending_approval.risk).toBe(expected);
  });

  test.each(["Ship", "s-hip", "db__ship"])("is not run while the glob %s just misses it", async (glob) => {
    const { gateway } = await startAgent({ agent: { risk: { [glob]: "critical" } } });
    const { body } = await gateway.json("/v1/runs", { agent: "dba", task: "Go.", tools: [{ ...SHIP, risk: "low" }] });
    expect(body.error.message).toContain(`${glob}, which matches none`);
  });

  test("takes what Python writes: null for a field left out, and needless escapes in a pattern", async () => {
    const schema = { type: "object", additionalProperties: { pattern: String.raw`^a\-b$` } };
    const { dba, run, send } = await withShip(
      { input_schema: schema },
      { replies: [on("ship", "ab"), on("ship", "a-b")] },
    );
    const by = "علی\u200cرضا";
    const { calls, approvals } = await dba.approve(run, { note: null, arguments: null, by });
    expect([calls[0].arguments, approvals[0].decided_by.person]).toEqual([{ table: "a-b" }, by]);
    expect((await send({ call: calls[0].id, output: null, is_error: null })).status).toBe(200);
  });

  test("may have needless escapes in a schema of draft 7 too", async () => {
    const $schema = "http://json-schema.org/draft-07/schema#";
    const schema = { $schema, type: "object", additionalProperties: { pattern: String.raw`^a\_b$` } };
    const { run } = await withShip(
      { risk: "low", input_schema: schema },
      { replies: [on("ship", "ab"), on("ship", "a_b")] },
    );
    expect(run.calls).toMatchObject([{ arguments: { table: "a_b" } }]);
  });

  test("holds up no other request while its schema is being applied", async () => {
    const check = untrustedCheckerFor({ type: "object", additionalProperties: { pattern: "^(a+)+$" } });
    const { gateway } = await startAgent();
    await check({ table: "a" });
    const checking = check({ table: `${"a".repeat(60)}!` });
    expect(await Promise.race([checking, gateway.json("/v1/runs")])).toMatchObject({ status: 200 });
    expect(await checking).toContain("could not be checked");
  });

  test.each([
    ["don't fit its schema", input_schema, 5],
    [
      "its schema would take for ever to check",
      { type: "object", additionalProperties: { pattern: "^(a+)+$" } },
      `${"a".repeat(60)}!`,
    ],
  ])("is not handed arguments that %s", async (_, schema, table) => {
    const { dba, run } = await withShip({ risk: "low", input_schema: schema }, { replies: [on("ship", table)] });
    expect([run.status, dba.told()]).toEqual(["completed", [expect.stringContaining("don't fit")]]);
  });
});

describe("a result that never comes", () => {
  async function overdue(context) {
    const { dba, run, send } = await withShip({ read_only: true });
    skip(301_000, context);
    const asked = await soon(async () => {
      const now = await dba.get(run);
      return now.status !== "needs_results" && now;
    });
    expect(asked).toMatchObject({ calls: [], pending_approval: { kind: "outcome_unknown", tool: "ship" } });
    return { dba, asked, sendLate: async () => (await send({ call: run.calls[0].id, output: "Late." })).status };
  }

  test("is an unknown outcome, of which the model is told", async (context) => {
    const { dba, asked, sendLate } = await overdue(context);
    expect((await dba.deny(asked)).status).toBe("completed");
    expect([dba.told(), await sendLate()]).toEqual([[expect.stringContaining("may have had its effect")], 409]);
  });

  test("is asked for again only if a person says so, and under a new id", async (context) => {
    const { dba, asked, sendLate } = await overdue(context);
    expect([(await dba.approve(asked)).status, await sendLate()]).toEqual(["needs_results", 409]);
  });

  test("settles the matter if it comes after all", async (context) => {
    const { dba, asked, sendLate } = await overdue(context);
    expect([await sendLate(), (await dba.rule(asked, "approve")).status]).toEqual([200, 409]);
    expect([(await dba.settled(asked)).status, dba.told()]).toEqual(["completed", ["Late."]]);
  });
});

describe("what is malformed gets a 400 that names the field", () => {
  test("and starts no run", async () => {
    const { gateway } = await startAgent();
    const ship = (fields) => ({ tools: [{ ...SHIP, ...fields }] });
    for (const [field, fields] of [
      ["metadata", { metadata: { text: "é".repeat(8200) } }],
      ["metadata", { metadata: ["a"] }],
      ["tools", { tools: { ship: SHIP } }],
      ["tools", ship({ description: "x".repeat(300_000) })],
      ["tools.0", ship({ readonly: true })],
      ["tools.0.name", ship({ name: "a b" })],
      ["tools.0.name", ship({ name: "drop" })],
      ["tools.0.name", ship({ name: "advisor" })],
      ["tools.1.name", { tools: [SHIP, SHIP] }],
      ["tools.0.risk", ship({ risk: "none" })],
      ["tools.0.input_schema", ship({ input_schema: { type: "string" } })],
      ["tools.0.input_schema", ship({ input_schema: { type: "object", properties: { a: { type: "text" } } } })],
      ["tools.0.input_schema", ship({ input_schema: { type: "object", properties: { a: { $ref: "#/none" } } } })],
    ]) {
      const { status, body } = await gateway.json("/v1/runs", { agent: "dba", task: "Go.", ...fields });
      expect([status, body.error.param]).toEqual([400, field]);
    }
    expect((await gateway.json("/v1/runs")).body.data).toEqual([]);
  });

  test("and leaves a waiting run as it was", async () => {
    const { dba, run, send } = await withShip({ risk: "low" });
    const call = run.calls[0].id;
    for (const [field, result] of [
      ["call", { output: "" }],
      ["call", { call: "call_1", output: "" }],
      ["output", { call }],
      ["is_error", { call, output: "", is_error: "no" }],
    ]) {
      const { status, body } = await send(result);
      expect([status, body.error.param]).toEqual([400, field]);
    }
    expect(await dba.get(run)).toEqual(run);
  });
});

test("the executor hears of a person's edit and of every note, even if the call gives no result", async (context) => {
  const { dba, run } = await withShip({ timeout_s: 60 });
  await dba.approve(run, { arguments: { table: "scratch" }, note: "Leave the live table alone." });
  skip(61_000, context);
  const asked = await soon(async () => {
    const now = await dba.get(run);
    return now.pending_approval && now;
  });
  await dba.deny(asked, { note: "It ran." });
  expect(dba.told()).toEqual([expect.stringMatching(/"scratch".*may have had.*live table alone.*It ran/s)]);
});
