import { describe, expect, test } from "vitest";
import { chooseArm } from "../../src/evaluate/report/choice.ts";
import { reportOf } from "../../src/evaluate/report/report.ts";
import { mean, pairedDifference } from "../../src/evaluate/report/statistics.ts";
import { recommendationOf } from "../../src/evaluate/report/verdicts.ts";
import { prepare, ROUTE, say, sums } from "./prepare-eval.js";

test("compares named routes and models with the first, by cost per solved task", async () => {
  const small = (seen) => say(seen.has("Sum 1") ? "5" : "4");
  const summary = await (await prepare({ models: { small } })).compare(sums(2), { arms: ["up/big", "up/small"] });
  expect(summary).toMatchObject({
    route: null,
    baseline: "up/big",
    arms: { "up/big": { cost_per_solved_usd: 0.01 }, "up/small": { pass_rate: 0.5, cost_per_solved_usd: 0.002 } },
    against_baseline: { "up/small": { difference: -0.5, noise: true } },
  });
  expect(recommendationOf(summary).finding).toContain("too few to tell");
});

test("names the arm to choose, with a baseline that is not among the arms", async () => {
  const summary = await (await prepare()).compare(sums(8), { arms: ["duo", "up/big"], baseline: "up/small" });
  expect(Object.keys(summary.arms)).toEqual(["up/small", "duo", "up/big"]);
  expect(summary.arms["up/small"].cost_per_solved_usd).toBeNull();
  expect(reportOf(summary.evaluation)).toMatch(/Choose up\/big\..*up\/big passed 100% at \$0\.01 a solved task/s);
});

test("shows no credential to an arm that is another arm's advisor", async () => {
  const { compare, upstream } = await prepare();
  const tasks = [{ prompt: "Why does db_password=example-4471 fail?", equals: "4" }];
  const bigHasSeen = () => upstream.requestsTo("big").some((seen) => seen.has("example-4471"));
  await compare(tasks, { arms: ["duo", "up/big"] });
  expect(bigHasSeen()).toBe(false);
  await compare(tasks, { arms: ["up/small", "up/big"] });
  expect(bigHasSeen()).toBe(true);
});

test("--consult makes the pair consult, though its executor never would", async () => {
  const { compare } = await prepare({
    models: { small: (seen) => say(seen.has("Say four") ? "4" : "5"), big: () => say("Say four") },
  });
  expect((await compare(sums(1))).notes).toMatch(/never consulted.*--consult/);
  const { arms } = await compare(sums(1), { consult: true });
  expect(arms).toMatchObject({ pair: { pass_rate: 1, consult_rate: 1 }, executor: { pass_rate: 0, consult_rate: 0 } });
});

test("keeps its turns out of the figures of routes and splits, and still shows their cost", async () => {
  const routes = { duo: ROUTE, trial: { split: { duo: 1, "up/big": 1 } } };
  const agents = { dba: { model: "up/small", mode: "direct" } };
  const { write, run } = await prepare({ config: { routes, agents } });
  write([...sums(2), { prompt: "Tidy up.", agent: "dba", equals: "4" }]);
  const { spent_usd } = JSON.parse((await run("eval", "tasks.jsonl", "--arm", "duo", "--arm", "trial", "--json")).out);
  const usage = async (by) => JSON.parse((await run("usage", "--by", by, "--json")).out).data;
  expect(await usage("route")).toMatchObject([{ route: "(eval)", cost_usd: spent_usd }]);
  expect(await usage("arm")).toEqual([]);
});

test.each([
  [{ arms: ["duo", "up/none/"], baseline: "nowhere/model" }, /Unknown model "nowhere\/model"/],
  [{ arms: ["duo", "duo"] }, /duo is given twice/],
  [{ baseline: "up/big" }, /expected executor, pair or advisor/],
  [{ arms: ["up/small", "up/big"], consult: true }, /no arm has an advisor/],
  [{ arms: ["up/small", "up/mystery"], trialMaxCost: 1 }, /--trial-max-cost needs every price/],
])("refuses %j before any call", async (options, message) => {
  const { compare, upstream } = await prepare();
  await expect(compare(sums(1), options)).rejects.toThrow(message);
  expect(upstream.requests).toEqual([]);
});

describe("the choice between today's arm and a new one", () => {
  /** Each arm is its number of solved tasks, which are the first ones, and its cost for a task. */
  function choose(tasks, given) {
    const scores = (name) => Array.from({ length: tasks }, (_, task) => Number(task < given[name][0]));
    const arms = Object.entries(given).map(([name, [solved, cost]]) => ({
      name,
      tasks,
      pass_rate: mean(scores(name)),
      cost_per_solved_usd: solved ? ((cost ?? 0) * tasks) / solved : null,
      priced: cost !== null,
    }));
    const compare = (arm, other) => pairedDifference(scores(arm).map((score, task) => score - scores(other)[task]));
    const { arm, reason } = chooseArm(arms, "today", compare);
    return arm ?? reason;
  }

  test.each([
    ["as good and cheaper", 26, [26, 5], [26, 1], "fresh"],
    ["cheaper, but not yet shown to be as good", 25, [25, 5], [25, 1], "too_few_tasks"],
    ["cheaper for each solved task, and worse", 40, [40, 5], [20, 1], "today"],
    ["dearer, and better", 40, [20, 1], [40, 5], "fresh"],
    ["dearer, and perhaps much better", 10, [6, 1], [10, 5], "too_few_tasks"],
    ["dearer, and no better", 10, [8, 1], [8, 5], "today"],
    ["far ahead on five tasks", 5, [0, 5], [5, 1], "too_few_tasks"],
    ["without a price", 40, [40, 5], [40, null], "unknown_price"],
    ["without a price, and worse", 40, [40, 5], [10, null], "today"],
    ["no use, like today's", 40, [0, 5], [0, 1], "nothing_solved"],
  ])("when the new one is %s", (_, tasks, today, fresh, expected) => {
    expect(choose(tasks, { today, fresh })).toBe(expected);
  });
});
