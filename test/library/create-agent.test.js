import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { createAgent } from "../../src/library/index.ts";
import { workspace } from "../support/cli.js";
import { scratchFolder, startUpstream } from "../support/gateway.js";
import { ANSWER, DROP, jobScript, QUESTION } from "../support/planned-job.js";
import { toolServerConfig } from "../support/tool-server.js";

const OLD = { table: "old" };
const TOOL = { description: "Drop a table.", input: z.object({ table: z.string() }), run: () => "dropped" };

/** `open` makes an agent with the one tool `drop`. All that it makes share a data folder. */
async function setUp(job, definition) {
  const upstream = await startUpstream({ job: jobScript({ planned: [["drop", OLD]], ...job }) });
  const config = { data_dir: scratchFolder(), providers: { up: upstream.config("messages") } };
  const drop = vi.fn(definition?.run ?? TOOL.run);
  function open(options) {
    const tools = { drop: { ...TOOL, ...definition, run: drop } };
    const agent = createAgent({ model: "up/job", tools, config, ...options }, { env: {} });
    onTestFinished(() => agent.close());
    return agent;
  }
  return {
    open,
    dropped: () => drop.mock.calls.map(([{ table }]) => table),
    told: () => upstream.requests.flatMap((seen) => seen.results).at(-1),
  };
}

test.each([
  [true, "completed", ["old"]],
  [{ decision: "approve" }, "completed", ["old"]],
  [false, "cancelled", []],
  [undefined, "cancelled", []],
  ["no", "cancelled", []],
])("onApproval answering %j leaves the run %s", async (answer, status, tables) => {
  const { open, dropped } = await setUp();
  const onApproval = vi.fn(async () => answer);
  expect((await open({ onApproval }).run("Delete the old table.")).status).toBe(status);
  expect(onApproval.mock.calls).toMatchObject([[{ kind: "plan" }, { plan: { proposed_steps: [{ risk: "high" }] } }]]);
  expect(dropped()).toEqual(tables);
});

test.each(["approve", undefined])("decide refuses %j, and doesn't take it for a denial", async (decision) => {
  const agent = (await setUp()).open();
  const { id, pending_approval } = await agent.run("Delete the old table.");
  await expect(agent.decide(pending_approval.id, decision)).rejects.toThrow("decision: expected true, false or");
  expect((await agent.get(id)).status).toBe("needs_approval");
});

test("onApproval can edit a call's arguments", async () => {
  const { open, dropped } = await setUp();
  await open({ mode: "direct", onApproval: () => ({ decision: "approve", arguments: { table: "tmp" } }) }).run("Go.");
  expect(dropped()).toEqual(["tmp"]);
});

test("a callback that throws leaves the run waiting", async () => {
  const { open, dropped } = await setUp();
  const agent = open({ onApproval: () => Promise.reject(new Error("chat is down")) });
  await expect(agent.run("Delete it.")).rejects.toThrow("chat is down");
  expect([await agent.unfinished(), dropped()]).toMatchObject([[{ status: "needs_approval" }], []]);
});

test("onQuestions answers the planner", async () => {
  const { open } = await setUp({ asks: true });
  const onQuestions = vi.fn(() => ANSWER);
  const run = await open({ onQuestions, onApproval: () => true }).run("Delete it.");
  expect(onQuestions.mock.calls).toMatchObject([[[QUESTION], { id: run.id }]]);
  expect(run).toMatchObject({ status: "completed", output: "All done.", review: { actual_steps: 1 } });
});

test("without callbacks a run pauses, and another instance carries on with it by id", async () => {
  const { open, dropped } = await setUp({ asks: true });
  const first = open();
  const { id, questions } = await first.run("Delete it.");
  expect(questions).toEqual([QUESTION]);
  await first.close();
  const { approvals } = await open().answer(id, ANSWER);
  expect([(await open().resume(id)).status, dropped()]).toEqual(["needs_approval", []]);
  expect((await open().decide(approvals[0].id, true)).status).toBe("completed");
  expect([(await open().resume(id)).status, dropped()]).toEqual(["completed", ["old"]]);
  expect(await open().unfinished()).toEqual([]);
});

test("a chooser picks the mode, and the gate still applies", async () => {
  const mode = vi.fn(async () => "direct");
  const run = await (await setUp()).open({ mode }).run("Delete it.");
  expect(mode.mock.calls).toEqual([["Delete it.", ["drop"]]]);
  expect(run).toMatchObject({ mode: "direct", plan: null, approvals: [{ kind: "call", status: "pending" }] });
});

const loop = { rows: 3 };
loop.self = loop;

/** What Node throws when every address of a host refuses. */
const refused = Object.assign(new AggregateError([]), { code: "ECONNREFUSED" });

test.each([
  ["throws", { run: () => JSON.parse("{") }, /JSON/],
  ["hangs", { run: () => new Promise(() => {}), timeoutS: 0.05 }, /no result within 0.05 s/],
  ["returns megabytes", { run: () => "x".repeat(3e6) }, /^x{100000}\n\[2900000 more/],
  ["returns nothing", { run() {} }, /^Done/],
  ["returns a bigint", { run: () => ({ rows: 3n }) }, /"rows":"3"/],
  ["returns a set", { run: () => new Set(["old"]) }, /^\["old"\]$/],
  ["returns a map", { run: () => ({ rows: new Map([["old", 3]]) }) }, /"rows":\[\["old",3\]\]/],
  ["returns an error", { run: () => ({ error: new Error("It is locked.") }) }, /It is locked/],
  ["throws a plain object", { run: () => Promise.reject({ code: 55, message: "It is locked." }) }, /^It is locked/],
  ["throws an error without a message", { run: () => Promise.reject(refused) }, /ECONNREFUSED/],
  ["returns a cycle", { run: () => loop }, /rows: 3/],
  ["has a schema that throws", { input: z.object({ table: z.string().transform((t) => JSON.parse(t)) }) }, /don't fit/],
])("the model is told of a tool that %s, and the run goes on", async (_, definition, expected) => {
  const { open, told } = await setUp({}, { risk: "low", ...definition });
  expect((await open({ mode: "direct" }).run("Go.")).status).toBe("completed");
  expect(told()).toMatch(expected);
});

test.each([
  [{}, {}, "high"],
  [{ readOnly: true }, {}, "low"],
  [{ risk: "medium" }, {}, "medium"],
  [{ risk: "critical" }, { drop: "low" }, "critical"],
  [{ risk: "critical" }, { "*": "low" }, "critical"],
  [{ risk: "low" }, { drop: "critical" }, "critical"],
  [{ risk: "low" }, { "dr*": "high" }, "high"],
])("a tool declared %j under the globs %j has the risk %s", async (definition, risk, expected) => {
  const run = await (await setUp({}, definition)).open({ mode: "direct", approve_from: "low", risk }).run("Go.");
  expect(run.approvals).toMatchObject([{ risk: expected }]);
});

test.each([
  [{ tools: { "drop*": TOOL } }, /tools\.drop\*/],
  [{ tools: { drop: { ...TOOL, risk: "severe" } } }, /tools\.drop\.risk/],
  [{ tools: { drop: { ...TOOL, risks: "high" } } }, /risks/],
  [{ tools: { drop: { ...TOOL, run: undefined } } }, /tools\.drop\.run/],
  [{ tools: { drop: { ...TOOL, input: { type: "object" } } } }, /tools\.drop\.input.*zod/],
  [{ tools: { drop: { ...TOOL, input: z.string() } } }, /z\.object/],
  [{ onApprove: () => true }, /onApprove/],
  [{ mcp_servers: ["db"] }, /db/],
  [{ mcp_servers: "db" }, /mcp_servers/],
  [{ tools: [TOOL] }, /tools by name/],
  [{ onApproval: true }, /onApproval: expected a function/],
])("bad options are refused at once, by name (%#)", async (options, expected) => {
  const { open } = await setUp();
  expect(() => open(options)).toThrow(expected);
});

test.each(["redactor", "checkpoints"])("the second argument refuses %s, which an agent would not use", (name) => {
  const options = { model: "demo/executor", config: { data_dir: ":memory:" } };
  expect(() => createAgent(options, { env: {}, [name]: () => "" })).toThrow(`"${name}"`);
});

test.each(["get", "cancel", "resume", "answer", "decide"])("%s without an id touches no run", async (method) => {
  const agent = (await setUp({ asks: true })).open();
  const { id } = await agent.run("Delete it.");
  await expect(agent[method](undefined, method === "decide" ? true : ANSWER)).rejects.toThrow("id: expected string");
  expect((await agent.get(id)).status).toBe("needs_input");
});

test("an agent without a name doesn't take up the runs of one with other tools", async () => {
  const { open } = await setUp();
  const { id } = await open().run("Delete it.");
  const other = open({ tools: { drop: TOOL, copy: TOOL } });
  expect(await other.unfinished()).toEqual([]);
  await expect(other.resume(id)).rejects.toThrow("defined elsewhere");
});

test("a closed agent starts no run", async () => {
  const { open } = await setUp();
  const agent = open();
  await agent.close();
  await expect(agent.run("Delete it.")).rejects.toThrow("closed");
  expect(await open().unfinished()).toEqual([]);
});

/** Runs a module that imports the built package, as a user's program would. */
function runProgram(source, env) {
  const root = fileURLToPath(new URL("../..", import.meta.url));
  const { folder, launch } = workspace(undefined, env);
  symlinkSync(join(root, "node_modules"), join(folder, "node_modules"));
  const built = pathToFileURL(join(root, "dist/library/index.js"));
  writeFileSync(join(folder, "agent.mjs"), source.replace('"conferee"', `"${built}"`));
  return { folder, running: launch(process.execPath, ["agent.mjs"]) };
}

test("the first agent in the docs runs, and its process exits by itself", async () => {
  const upstream = await startUpstream({ job: jobScript({ planned: [["remove", { path: "old.log" }]] }) });
  const [, source] = /```js\n(.*?)```/s.exec(readFileSync(new URL("../../docs/runs.md", import.meta.url), "utf8"));
  const config = JSON.stringify({ providers: { up: upstream.config("chat") } });
  const { folder, running } = runProgram(source.replace(/model: "[^"]+"/, `model: "up/job", config: ${config}`));
  writeFileSync(join(folder, "old.log"), "");
  const { code, out, err } = await running.exited;
  expect([code, err, existsSync(join(folder, "old.log"))]).toEqual([0, "", false]);
  expect(out).toContain("task_success: true");
});

test("a program with an MCP server exits once it closes its agent", async () => {
  const upstream = await startUpstream({ job: jobScript({ planned: [DROP] }) });
  const config = { providers: { up: upstream.config("chat") }, mcp_servers: { db: toolServerConfig("effects") } };
  const { running } = runProgram(`
    import { createAgent } from "conferee";
    const agent = createAgent({ model: "up/job", mcp_servers: ["db"], onApproval: () => true, config: ${JSON.stringify(config)} });
    const { status } = await agent.run("Delete it.");
    await agent.close();
    console.log(status);`);
  expect(await running.exited).toEqual({ code: 0, out: "completed\n", err: "" });
});
