import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { reportOf } from "../../src/evaluate/report/report.ts";
import { until, workspace } from "../support/cli.js";
import { on } from "../support/runs.js";
import { advisorsIn, ask } from "../support/scripts.js";
import { MODELS, PRICES, prepare, priced, ROUTE, say, sums } from "./prepare-eval.js";

test("compares the three arms on the last round's text, with the ledger's costs", async () => {
  const { arms, verdicts, spent_usd, engine } = await (await prepare()).compare(sums(8));
  expect(arms).toMatchObject({
    executor: { pass_rate: 0, failed: 8, cost_usd: 0.008, consult_rate: 0 },
    pair: { pass_rate: 1, cost_usd: 0.096, cost_per_task_usd: expect.closeTo(0.012, 9), consult_rate: 1 },
    advisor: { pass_rate: 1, cost_usd: 0.08, consult_rate: 0 },
  });
  expect(spent_usd).toBe(0.184);
  expect(await engine.turns.list({ limit: 100 })).toHaveLength(24);
  expect(verdicts.map(({ finding }) => finding)).toEqual([
    "The pair did better than the executor alone.",
    "The pair's difference from the advisor alone can't be told from noise.",
  ]);
});

test("shows the advisor's model no credential, whether it advises, answers alone or judges", async () => {
  const { compare, upstream } = await prepare({ models: { big: () => say("PASS") } });
  await compare([{ prompt: "Why does db_password=example-4471 fail?", judge: "It helps." }]);
  const sees = (model) => upstream.requestsTo(model).map((seen) => seen.has("example-4471"));
  expect([sees("small"), sees("big")]).toEqual([Array(3).fill(true), Array(5).fill(false)]);
});

test("does not take repeats for more tasks", async () => {
  const { compare } = await prepare();
  const [once, often] = [await compare(sums(2)), await compare(sums(2), { repeats: 6 })];
  expect(often.arms.pair).toMatchObject({ passed: 12, tasks: 2, interval: once.arms.pair.interval });
  expect(often.pair_against.executor).toMatchObject({ difference: 1, noise: true });
});

test("keeps as many trials going as it is told to", async () => {
  let release;
  const wait = new Promise((resolve) => (release = resolve));
  const held = () => ({ ...say("4"), wait });
  const { compare, upstream } = await prepare({ models: { small: held, big: held } });
  const comparing = compare(sums(4), { concurrency: 5, maxCost: 0.0001 });
  await until(() => upstream.requests.length === 5);
  release();
  expect((await comparing).notes).toContain("after 5 of 12 trials");
});

test("counts a provider's errors apart, and tries only them again on resuming", async () => {
  let down = true;
  const big = (seen) => (down && seen.has("Sum 2") ? { status: 400, message: "No capacity" } : say("4"));
  const { compare } = await prepare({ models: { big } });
  const first = await compare(sums(2));
  expect(first.arms.advisor).toMatchObject({ pass_rate: 1, passed: 1, failed: 0, errors: 1 });
  expect(first.pair_against.advisor.tasks).toBe(1);
  expect(first.notes).toMatch(
    /1 trial ended in an error.*Task 2 \(Advisor alone\): .*No capacity.*1 consultation failed/s,
  );
  down = false;
  expect(await compare(sums(2), { resume: true })).toMatchObject({ reused: 5, errors: [], spent_usd: 0.01 });
});

test("gives no pass rate to an arm that never answered", async () => {
  const { compare } = await prepare({ models: { small: () => ({ status: 401 }) } });
  const { arms, verdicts, evaluation } = await compare(sums(1));
  expect(arms.executor).toMatchObject({ pass_rate: null, errors: 1 });
  expect(verdicts[0].finding).toContain("can't be compared");
  expect(reportOf(evaluation)).not.toMatch(/NaN|null|undefined/);
});

test("says when answers were cut off", async () => {
  const { compare } = await prepare({ models: { small: () => ({ ...say("It is"), stop: "length" }) } });
  const { arms, notes } = await compare(sums(1), { maxTokens: 2 });
  expect(arms).toMatchObject({ executor: { failed: 1, cut_off: 1 }, advisor: { passed: 1, cut_off: 0 } });
  expect(notes).toContain("cut off 2 answers");
});

test("asks the judge the same whichever arm answered, and keeps its cost apart", async () => {
  const small = (seen) => (advisorsIn(seen).length ? MODELS.small(seen) : say("4"));
  const { compare, upstream } = await prepare({ models: { small, judge: () => say("Right.\nPASS") } });
  const config = { models: { ...PRICES, judge: priced(100) } };
  const { arms, judge_cost_usd } = await compare(sums(1, { judge: "Is four" }), { judge: "up/judge", config });
  const asked = upstream.requestsTo("judge").map(({ parts }) => parts);
  expect(asked).toEqual(Array(3).fill(asked[0]));
  expect(arms.executor).toMatchObject({ pass_rate: 1, cost_usd: 0.001 });
  expect(judge_cost_usd).toBe(0.3);
});

describe("the spending cap", () => {
  test("stops new trials, and resuming carries on", async () => {
    const { compare } = await prepare();
    expect(await compare(sums(3), { maxCost: 0.02, concurrency: 1 })).toMatchObject({
      stopped: "cap",
      spent_usd: 0.023,
    });
    expect(await compare(sums(3), { resume: true })).toMatchObject({ stopped: null, reused: 3, spent_usd: 0.046 });
  });

  test.each([
    ["executor", { executor: "up/mystery" }],
    ["fallback", { fallbacks: ["up/mystery"] }],
    ["second advisor", { advisors: [{ model: "up/big" }, { name: "other", model: "up/mystery" }] }],
    ["advisor's fallback", { advisors: [{ model: "up/big", fallbacks: ["up/mystery"] }] }],
    ["judge", {}, "up/mystery"],
  ])("refuses an unpriced %s before any call", async (_, route, judge) => {
    const { compare, upstream } = await prepare({ config: { routes: { duo: { ...ROUTE, ...route } } } });
    await expect(compare(sums(1, { judge: "Is four" }), { maxCost: 1, judge })).rejects.toThrow(
      /up\/mystery is unknown/,
    );
    expect(upstream.requests).toEqual([]);
  });

  test("stops when the executor picks an unpriced advisor", async () => {
    const small = (seen) =>
      advisorsIn(seen).length && !seen.results.length ? say(ask(seen, { model: "up/mystery" })) : say("4");
    const config = { routes: { duo: { ...ROUTE, advisors: [{}] } } };
    const { compare, upstream } = await prepare({ models: { small, mystery: MODELS.big }, config });
    expect((await compare(sums(3), { maxCost: 1, concurrency: 1 })).stopped).toBe("unpriced");
    expect(upstream.requestsTo("mystery")).toHaveLength(1);
  });
});

describe("resuming", () => {
  const [first, second] = sums(2);
  const guided = { routes: { duo: { ...ROUTE, guidance: false } } };
  const swapped = { routes: { duo: { ...ROUTE, advisors: [{ model: "up/small" }] } } };

  test.each([
    ["tasks that were moved and named", [{ ...second, id: "b" }, first], {}, 6],
    ["an added copy", [first, second, second], {}, 6],
    ["more repeats", [first, second], { repeats: 2 }, 6],
    ["a changed grader", [first, { ...second, equals: "5" }], {}, 3],
    ["a changed route", [first, second], { config: guided }, 4],
    ["another advisor", [first, second], { config: swapped }, 2],
    ["a changed profile", [first, second], { config: { models: { ...PRICES, big: priced(20) } } }, 2],
    ["another token limit", [first, second], { maxTokens: 50 }, 0],
    [
      "a default that is now written out",
      [first, second],
      { config: { routes: { duo: { guidance: true, ...ROUTE } } } },
      6,
    ],
    ["--consult", [first, second], { consult: true }, 4],
    ["naming the same arms", [first, second], { arms: ["up/big", "duo"] }, 4],
    ["no --resume", [first, second], { resume: false }, 0],
  ])("reuses what still holds after %s", async (_, tasks, options, reused) => {
    const { compare } = await prepare();
    await compare([first, second]);
    expect(await compare(tasks, { resume: true, ...options })).toMatchObject({ reused, stopped: null });
  });

  test("grades saved answers again when a command's script has changed, and pays for none", async () => {
    const { compare, at } = await prepare();
    const tasks = sums(1, { command: "sh check.sh" });
    writeFileSync(at("check.sh"), ". ./helper.sh");
    writeFileSync(at("helper.sh"), "grep 4");
    expect((await compare(tasks)).arms.executor.pass_rate).toBe(0);
    writeFileSync(at("helper.sh"), "grep '[45]'");
    const again = await compare(tasks, { resume: true });
    expect(again).toMatchObject({ reused: 2, regraded: 1, spent_usd: 0, arms: { executor: { pass_rate: 1 } } });
    expect(await compare(tasks, { resume: true })).toMatchObject({ reused: 3, regraded: 0 });
  });

  test("asks the judge only about a saved answer that it has not seen", async () => {
    const { compare, at, upstream } = await prepare({ models: { judge: () => say("FAIL") } });
    const tasks = sums(1, { command: "sh check.sh", judge: "Is four" });
    for (const [script, asked] of [
      ["grep 4", 2],
      ["true", 3],
      ["true", 3],
    ]) {
      writeFileSync(at("check.sh"), script);
      expect((await compare(tasks, { resume: true, judge: "up/judge" })).arms.executor.failed).toBe(1);
      expect(upstream.requestsTo("judge")).toHaveLength(asked);
    }
  });

  test("loses only the result on a torn last line", async () => {
    const { compare, at } = await prepare();
    await compare(sums(1));
    writeFileSync(at("results"), readFileSync(at("results")).subarray(0, -20));
    expect((await compare(sums(1), { resume: true })).reused).toBe(2);
    expect((await compare(sums(1), { resume: true })).reused).toBe(3);
  });
});

describe("a task with an agent", () => {
  const config = { agents: { dba: { model: "up/unused", planner: "up/unused", mode: "direct" } } };
  const tasks = [{ prompt: "Tidy up.", agent: "dba", contains: "ok" }];
  const using = (tool) => (seen) => say(seen.results[0] ?? on(tool, seen.model));

  test("runs with each arm's model, and counts a provider's error apart", async () => {
    const { compare, effects } = await prepare({
      models: { small: using("peek"), big: () => ({ status: 400 }) },
      config,
    });
    const { arms } = await compare(tasks);
    expect(effects).toEqual(["peek small", "peek small"]);
    expect(arms).toMatchObject({
      executor: { passed: 1, cost_usd: 0.002 },
      pair: { passed: 1 },
      advisor: { errors: 1 },
    });
  });

  test("is cancelled when it needs approval, and the webhook hears nothing", async () => {
    const posts = [];
    const hook = createServer((request, response) => response.end(String(posts.push(request.url))));
    await once(hook.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => hook.close().closeAllConnections());
    const webhook = { url: `http://127.0.0.1:${hook.address().port}/hook`, secret: "a-secret-for-tests" };
    const { compare, effects } = await prepare({ models: { small: using("drop"), big: using("peek") }, config });
    const { arms, engine, notes } = await compare(tasks, { config: { approvals: { webhook } } });
    expect({ effects, posts }).toEqual({ effects: ["peek big"], posts: [] });
    expect(arms.pair).toMatchObject({ failed: 1, waited: 1 });
    expect(notes).toContain("2 runs stopped for a person");
    expect((await engine.runs.list({})).map(({ status }) => status).sort()).toEqual([
      "cancelled",
      "cancelled",
      "completed",
    ]);
  });

  test("is cancelled at the cap", async () => {
    const { compare } = await prepare({ models: { small: () => say(on("peek", "again")) }, config });
    const { stopped, spent_usd, arms } = await compare(tasks, { maxCost: 0.003 });
    expect({ stopped, failed: arms.executor.failed }).toEqual({ stopped: "cap", failed: 0 });
    expect(spent_usd).toBeLessThan(0.006);
  });
});

describe("the command", () => {
  test("prints JSON alone, and writes a report in which text is only text", async () => {
    const markup = '<img src="x" onerror=alert(1)>';
    const { write, run, at } = await prepare({ models: { big: () => say(`4 ${markup}`) } });
    write([{ id: markup, prompt: markup, contains: "4", note: "unused" }]);
    const { code, out, err } = await run("eval", "tasks.jsonl", "--route", "duo", "--json", "--html", "report.html");
    expect(JSON.parse(out).arms).toMatchObject({
      executor: { pass_rate: 0 },
      pair: { pass_rate: 1 },
      advisor: { pass_rate: 1 },
    });
    expect({ code, err }).toEqual({ code: 0, err: expect.stringContaining("ignored: note") });
    const report = readFileSync(at("report.html"), "utf8");
    expect(report).toContain("<title>Pair: 100% at $0.012 a task</title>");
    expect(report).toContain("4 &#60;img src=&#34;x&#34;");
    expect(report).not.toContain("<img");
  });

  test("runs the example on the demo models", async () => {
    const example = (name) => fileURLToPath(new URL(`../../examples/eval/${name}`, import.meta.url));
    const flags = ["--config", example("conferee.yaml"), "--results", "results"];
    const { code, out } = await workspace().run("eval", example("tasks.yaml"), ...flags);
    expect({ code, out }).toEqual({ code: 0, out: expect.stringMatching(/8 tasks.*Consult rate\W+0%\W+100%/s) });
  });

  test("prints the table so far when it is interrupted", async () => {
    const { write, start, upstream } = await prepare({ models: { big: () => ({ wait: new Promise(() => {}) }) } });
    write(sums(2));
    const running = start("eval", "tasks.jsonl", "--concurrency", "1");
    await until(() => upstream.requestsTo("big").length);
    running.child.kill("SIGINT");
    const { code, out } = await running.exited;
    expect(code).toBe(130);
    expect(out).toMatch(/Pass rate\W+0%.*Interrupted, after 1 of 6 trials/s);
  });

  test.each([
    [["--max-cost", "1,50"], /--max-cost: expected a number/],
    [["--repeats", "0"], /--repeats: expected a number above 0/],
    [["--html", "report.html", "--results", "./report.html"], /the results are kept there/],
    [["--html", "conferee.yaml"], /something other than HTML/],
    [["--route", "solo", "--html", "report.html"], /no route "solo".*duo/],
  ])("spends and leaves nothing when given %j", async (flags, message) => {
    const { write, run, upstream, at } = await prepare();
    write(sums(1));
    expect(await run("eval", "tasks.jsonl", ...flags)).toEqual({
      code: 1,
      out: "",
      err: expect.stringMatching(message),
    });
    expect([upstream.requests, existsSync(at("report.html"))]).toEqual([[], false]);
  });
});

test.each([
  ["an unknown agent", { agent: "dba" }, () => ({}), /line 1: There is no agent "dba"/],
  ["a route without an advisor", {}, () => ({ config: { routes: { duo: { executor: "up/small" } } } }), /no advisor/],
  ["results in the task file", {}, (at) => ({ results: at("tasks.jsonl") }), /not a results file/],
])("refuses %s", async (_, fields, options, message) => {
  const { compare, at } = await prepare();
  await expect(compare(sums(1, { equals: "4", ...fields }), options(at))).rejects.toThrow(message);
});
