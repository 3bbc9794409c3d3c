import { describe, expect, test } from "vitest";
import { inTurn } from "../support/routes.js";
import { on, planOf, replan, startAgent, step, verdict } from "../support/runs.js";
import { ADVICE, DIALECTS, expectEachToExtendTheLast } from "../support/scripts.js";

const look = planOf([step("peek", "a")]);
const unclear = planOf([], { recommendation: "clarify", missing_information: ["Which table?"] });
const never = () => new Promise(() => {});

describe("planning", () => {
  test.each(DIALECTS)("plans, is approved, executes and is reviewed on %s", async (up) => {
    const plan = planOf([step("peek", "a"), step("drop", "a", { dependencies: [1] })]);
    const replies = [[{ thought: "Look first." }, "Looking.", on("peek", "a")], on("drop", "a")];
    const dba = await startAgent({ up, plan, replies });
    const waiting = await dba.run();
    expect(waiting).toMatchObject({ status: "needs_approval", approvals: [{ kind: "plan", risk: "high" }] });
    expect(dba.effects).toEqual([]);
    expect(await dba.approve(waiting)).toMatchObject({
      status: "completed",
      output: "Done.",
      review: { task_success: true, quality_score: 8, planned_steps: 2, actual_steps: 2, deviations: [] },
    });
    expect(dba.effects).toEqual(["peek a", "drop a"]);
    expect(dba.asked("planner")[0].tools).toEqual(["advisor"]);
    expect(dba.asked("planner")[0].has("The drop tool.")).toBe(true);
    expect(dba.asked("doer")[0].tools).toEqual(["peek", "put", "copy", "drop", "advisor"]);
    expect(dba.asked("doer").at(-1).has("Look first.")).toBe(true);
    expectEachToExtendTheLast(dba.asked("doer"));
  });

  test.each([
    ["task_complexity", [replan({ ...look, task_complexity: "easy" })]],
    ["at least one step", [replan(planOf([]))]],
    ["must be unique", [replan(planOf([step("peek"), step("peek", "a", { step_number: 1 })]))]],
    ["step 7, which doesn't exist", [replan(planOf([step("peek", "a", { dependencies: [7] })]))]],
    ["cycle", [replan(planOf([step("peek", "a", { dependencies: [2] }), step("peek", "b", { dependencies: [1] })]))]],
    ["no tool named shred", [replan(planOf([step("shred")]))]],
    ["don't fit peek", [replan(planOf([step("peek", 5)]))]],
    ["list the questions", [replan(planOf([], { recommendation: "clarify" }))]],
    ["arguments: ", [replan("{broken")]],
    ["no call to advisor", "I would look first."],
    ["no call to advisor", []],
    ["no call to advisor", [on("drop", "a")]],
  ])("sends a bad plan back for repair: %s (%#)", async (problem, bad) => {
    const dba = await startAgent({ up: "chat", plan: look, models: { planner: inTurn(bad, [replan(look)]) } });
    expect((await dba.run()).status).toBe("completed");
    expect(dba.asked("planner")[1].parts.at(-1).text).toContain(problem);
    expect(dba.effects).toEqual([]);
  });

  test("fails after two repairs, with nothing executed", async () => {
    const dba = await startAgent({ plan: planOf([]) });
    expect(await dba.run()).toMatchObject({ status: "failed", reason: expect.stringContaining("2 repairs") });
    expect([dba.asked("planner").length, dba.asked("doer").length]).toEqual([3, 0]);
  });

  test.each([
    ["claude-sonnet-4-5", undefined, "advisor", undefined],
    ["claude-sonnet-4-5", { max_tokens: 2000 }, "auto", "enabled"],
    ["claude-opus-5-5", { effort: "high" }, "auto", "adaptive"],
  ])("forces %s with reasoning %j only if it can be", async (name, reasoning, choice, thinking) => {
    const agent = { planner: `messages/${name}`, reasoning };
    const dba = await startAgent({ plan: look, agent, models: { [name]: () => [replan(look)] } });
    await dba.run();
    const [{ toolChoice, body }] = dba.asked(name);
    expect([toolChoice, body.thinking?.type]).toEqual([choice, thinking]);
  });

  test("pauses with its questions, and plans again with the answer", async () => {
    const dba = await startAgent({ plan: look, models: { planner: inTurn([replan(unclear)], [replan(look)]) } });
    const run = await dba.run();
    expect(run).toMatchObject({ status: "needs_input", questions: ["Which table?"] });
    expect((await dba.gateway.json(`/v1/runs/${run.id}/input`, { text: " " })).status).toBe(400);
    expect(await dba.answer(run, "The orders.")).toMatchObject({ status: "completed", questions: [] });
    expect([dba.asked("planner")[1], dba.asked("doer")[0]].map((seen) => seen.has("The orders."))).toEqual([
      true,
      true,
    ]);
    expect((await dba.gateway.json(`/v1/runs/${run.id}/input`, { text: "Again." })).status).toBe(409);
  });

  test("ends as rejected when the plan says so", async () => {
    const dba = await startAgent({ plan: planOf([], { recommendation: "reject", rejection_reason: "No backup." }) });
    expect(await dba.run()).toMatchObject({ status: "rejected", reason: "No backup." });
    expect(dba.asked("doer")).toEqual([]);
  });
});

describe("execution", () => {
  test("gives the model an error result for a failure, bad arguments or an unknown tool", async () => {
    const calls = [on("peek", "broken"), on("drop", 5), { call: "drop", input: "[1]" }, on("shred", "a")];
    const dba = await startAgent({ up: "chat", replies: [calls] });
    expect(await dba.run()).toMatchObject({ status: "completed", approvals: [] });
    const expected = ["is broken", "don't fit", "JSON object", "no tool named shred"];
    expect(dba.told()).toEqual(expected.map((text) => expect.stringContaining(text)));
  });

  const dear = {
    models: { doer: { price: { input: 1e6, output: 1e6 } }, planner: { price: { input: 1e6, output: 1e6 } } },
  };
  const brief = { limits: { minutes: 0.001 } };
  test.each([
    ["limits.steps", { agent: { limits: { steps: 1 } }, replies: [on("peek", "a"), on("peek", "b")] }, ["peek a"]],
    ["limits.usd", { config: dear, replies: [on("peek", "a")] }, []],
    ["limits.usd", { config: dear, plan: planOf([step("drop", "a")]) }, []],
    ["a model has no price", { replies: [{ parts: [on("peek", "a")], usage: { input: 2e6, output: 0 } }] }, []],
    ["limits.minutes", { agent: brief, replies: [{ wait: never() }] }, []],
    [
      "limits.minutes",
      { agent: { limits: { minutes: 0.008 } }, replies: [on("peek", "a")], onCall: never },
      ["peek a"],
    ],
    ["cut short", { replies: [{ parts: [on("peek", "a")], stop: "length" }] }, []],
    ["executor refused", { replies: [{ parts: ["No."], stop: "refusal" }] }, []],
    ["planner refused", { plan: look, models: { planner: () => ({ parts: ["No."], stop: "refusal" }) } }, []],
    ["without saying", { replies: [[]] }, []],
    ["messages/doer failed: no credit", { replies: [{ status: 402, message: "no credit" }] }, []],
    ["still invalid", { plan: look, replies: Array(3).fill(replan({})) }, []],
  ])("fails with the cause: %s (%#)", async (cause, options, effects) => {
    const dba = await startAgent(options);
    expect(await dba.run()).toMatchObject({ status: "failed", output: null, reason: expect.stringContaining(cause) });
    expect(dba.effects).toEqual(effects);
  });

  test("fails, and is not tried for ever, when a tool's own check throws", async () => {
    const dba = await startAgent({ replies: [on("peek", "a")] });
    dba.tools[0].check = () => JSON.parse("{");
    expect((await dba.run()).status).toBe("failed");
    expect(dba.gateway.errors.splice(0)).toEqual([expect.any(SyntaxError)]);
  });

  test("consults mid-run when its model is a route, and pays for the advice", async () => {
    function doer(seen) {
      const consult = { call: seen.tools.find((name) => /.advisor|advisor./.test(name)), input: {} };
      return [[consult], [on("peek", "a")]][seen.results.length] ?? "Done.";
    }
    const routes = { pair: { executor: "messages/doer", advisors: [{ model: "chat/big" }] } };
    const config = { routes, models: { big: { price: { input: 5, output: 25 } } } };
    const dba = await startAgent({ plan: look, agent: { model: "pair" }, models: { doer }, config });
    expect(await dba.run()).toMatchObject({ status: "completed", cost_usd: 0.01, cost_complete: false });
    expect(dba.told()).toEqual([expect.stringContaining(ADVICE), "peek a: ok"]);
    expectEachToExtendTheLast(dba.asked("doer"));
  });
});

describe("the review", () => {
  test.each([
    ["an error", () => ({ status: 400 })],
    ["a score out of range", () => verdict({ quality_score: 11 })],
    ["no answer within the time limit", () => ({ wait: never() })],
  ])("leaves the journal's facts alone after %s", async (_, reviewer) => {
    const agent = { limits: { minutes: 0.01 } };
    const dba = await startAgent({ plan: look, agent, replies: [on("peek", "b")], models: { reviewer } });
    const { status, review } = await dba.run();
    expect(status).toBe("completed");
    expect(review).toEqual({
      planned_steps: 1,
      actual_steps: 1,
      deviations: ['Not in the plan: peek {"table":"b"}'],
      unexpected_issues: [],
      lessons_learned: [],
      error: expect.any(String),
    });
  });

  test("reads the calls in a fresh context, and can't change the counts", async () => {
    const reviewer = () => verdict({ planned_steps: 9, actual_steps: 9, deviations: ["Slow."] });
    const dba = await startAgent({ plan: look, replies: [on("peek", "a")], models: { reviewer } });
    expect((await dba.run()).review).toMatchObject({ planned_steps: 1, actual_steps: 1, deviations: ["Slow."] });
    const [{ parts }] = dba.asked("reviewer");
    expect(parts.map(({ role }) => role)).toEqual(["system", "user"]);
    expect(parts[1].text).toContain("peek a: ok");
  });

  test.each([true, false])("offers its lessons to the same owner's next plan, if lessons is %s", async (lessons) => {
    const reviewer = () => verdict({ lessons_learned: ["Count first."] });
    const dba = await startAgent({ plan: look, agent: { lessons }, models: { reviewer } });
    await dba.run();
    await dba.run();
    const { runs, keys } = dba.gateway.engine;
    const [other, mine] = [await keys.create({ name: "other" }), await keys.create({ name: "mine" })];
    const foreign = await runs.attend((await runs.start(runs.agent("dba"), { task: "Tidy up." }, other.id)).id);
    const asMe = (path, body) => dba.gateway.json(path, body, { headers: { "x-api-key": mine.key } });
    expect(dba.asked("planner").map((seen) => seen.has("Count first."))).toEqual([false, lessons, false]);
    expect((await asMe(`/v1/runs/${foreign.id}`)).status).toBe(404);
    expect((await asMe(`/v1/runs/${foreign.id}/cancel`, {})).status).toBe(404);
  });
});

describe("modes", () => {
  test.each([
    ["direct", 0, 0],
    ["light_advisor", 1, 0],
    ["safety_advisor", 1, 1],
    ["full_advisor", 1, 1],
  ])("%s makes %i plans and %i reviews, and passes the gate", async (mode, plans, reviews) => {
    const dba = await startAgent({ plan: look, agent: { mode }, replies: [on("drop", "a")] });
    expect((await dba.deny(await dba.run())).status).toBe("completed");
    expect([dba.asked("planner").length, dba.asked("reviewer").length, dba.effects]).toEqual([plans, reviews, []]);
  });

  test("auto chooses from whole words in English, and from Chinese", async () => {
    const expected = {
      "Show information on the payload and its authentication": "direct",
      "Peek at orders": "direct",
      查看订单表: "direct",
      "List the tables, then count them": "light_advisor",
      ["word ".repeat(41)]: "light_advisor",
      先查看订单再统计: "light_advisor",
      "FORMAT the disk": "safety_advisor",
      "Run the pending migrations": "safety_advisor",
      "Use copy on orders": "safety_advisor",
      用copy处理订单: "safety_advisor",
      删除旧订单: "safety_advisor",
      "First back up, then delete it": "full_advisor",
      "备份数据，然后迁移": "full_advisor",
    };
    const dba = await startAgent({ plan: look, agent: { mode: "auto" } });
    for (const [task, mode] of Object.entries(expected)) expect((await dba.begin(task)).mode, task).toBe(mode);
  });
});
