import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../support/cli.js";
import { ANSWER, DROP, jobWorkspace, QUESTION } from "../support/planned-job.js";

/** The arguments of each command that the output offers. */
const offered = (out) => out.match(/(?<=^ {2}conferee ).*/gm).map((line) => line.split(" "));

test("without a terminal a run pauses with code 3, and the commands that it prints finish it", async () => {
  const { run, effects } = await jobWorkspace();
  const paused = await run("run", "Drop", "it.");
  expect([paused.code, effects()]).toEqual([3, []]);
  expect(paused.out).toMatch(/Call db__drop.*│ high/);
  const [approve, resume] = offered(paused.out);
  expect((await run(...approve)).code).toBe(0);
  const done = await run(...resume);
  expect([done.code, effects()]).toEqual([0, ["drop old"]]);
  expect(done.out).toMatch(/_1: approved.*ok: dropped old.*Review: succeeded, 9\/10.*completed\. Cost: \$0\.00/s);

  const [again, shown, listed] = await Promise.all([
    run(...approve),
    run("runs", "show", resume[2]),
    run("runs", "list"),
  ]);
  expect(again).toMatchObject({
    code: 1,
    err: expect.stringMatching(/already approved.* through the command line, and calls ran/),
  });
  expect(done.out).toContain(shown.out);
  expect(listed.out).toMatch(new RegExp(`^${resume[2]} +completed +ops.*\n +Drop it.`));
});

test("--json gives one value for each command, through a question and a denial", async () => {
  const { run, effects } = await jobWorkspace({ asks: true });
  const json = (...args) => run(...args, "--json").then(({ code, out }) => ({ code, ...JSON.parse(out) }));
  const { id, ...asking } = await json("run", "Drop it.");
  expect(asking).toMatchObject({ code: 3, status: "needs_input", questions: [QUESTION] });
  const { approvals } = await json("runs", "resume", id, "--answer", ANSWER);
  expect(await json("deny", approvals[0].id, "--note", "No.")).toMatchObject({
    code: 0,
    status: "denied",
    note: "No.",
  });
  expect(await json("runs", "show", id)).toMatchObject({ status: "cancelled" });
  expect(await json("runs", "resume", id)).toMatchObject({ code: 4, status: "cancelled" });
  expect(effects()).toEqual([]);
});

test("approve refuses arguments that don't fit, and a paused run can be cancelled", async () => {
  const { run, effects } = await jobWorkspace({}, { mode: "direct" });
  const [approve, [, , id]] = offered((await run("run", "Drop it.")).out);
  const refused = await run(...approve, "--arguments", '{"table":1}');
  expect(refused).toMatchObject({ code: 1, err: expect.stringContaining("don't fit db__drop") });
  expect((await run(...approve, "--arguments", "{table:1}")).err).toContain("Expected JSON");
  expect(await run("runs", "cancel", id)).toMatchObject({ code: 0, out: expect.stringContaining("cancelled") });
  expect(effects()).toEqual([]);
});

test("another config in the same folder doesn't carry out an approved plan", async () => {
  const { folder, run, effects } = await jobWorkspace();
  copyFileSync(join(folder, "conferee.yaml"), join(folder, "production.yaml"));
  const [approve, resume] = offered((await run("run", "Drop it.")).out);
  await run(...approve);
  const other = await run(...resume, "--config", "production.yaml");
  expect([other.err, effects()]).toEqual([expect.stringContaining("defined elsewhere"), []]);
  expect((await run(...resume, "--config", join(folder, "conferee.yaml"))).code).toBe(0);
});

test("a risk glob that misses its tool stops the run, and doctor finds it", async () => {
  const risk = { drop: "critical", "*purge*": "critical" };
  const { run, effects } = await jobWorkspace({}, { risk, approve_from: "critical" });
  const [refused, doctor] = [await run("run", "Drop it."), await run("doctor")];
  expect(refused).toMatchObject({ code: 1, err: expect.stringMatching(/to drop, which matches none.*db__drop/) });
  expect(doctor).toMatchObject({ code: 1, out: expect.stringContaining("agents.ops.risk") });
  expect(effects()).toEqual([]);
});

test("a risk for a tool that only a caller brings stops no run, and doctor mentions it", async () => {
  const { run } = await jobWorkspace({}, { risk: { refund: "critical" } });
  expect((await run("run", "Drop it.")).out).toContain("conferee approve");
  expect(await run("doctor")).toMatchObject({ code: 0, out: expect.stringContaining("risk of refund applies only") });
});

test("an interrupt cancels the run, and says which call had begun", async () => {
  const { start, effects } = await jobWorkspace(
    { planned: [["db__hang", DROP[1]]] },
    { risk: { "*": "low", "*purge*": "critical" } },
  );
  const running = start("run", "Go.");
  await until(() => effects().length);
  running.child.kill("SIGINT");
  expect(await running.exited).toMatchObject({ code: 4, out: expect.stringMatching(/cancelled.*db__hang had begun/s) });
});

test("text from a model or a tool can't drive the terminal, pass for ours, or overflow 80 columns", async () => {
  const text = `\x1b[2J\x9b2J\u202e\r\nReview: forged\n${"long ".repeat(30)}${"w".repeat(90)}`;
  const planned = [["db__peek", { table: "\x1b[2J\x9b\u202e" }]];
  const { run } = await jobWorkspace({ planned, text });
  const { out } = await run("run", text);
  const [listed, json] = await Promise.all([run("runs", "list"), run("runs", "list", "--json")]);
  expect(out + listed.out + json.out).not.toMatch(/(?!\n)\p{C}/u);
  expect(out.match(/^Review: \w+/gm)).toEqual(["Review: succeeded"]);
  expect(out).toContain(String.raw`{"table":"\u001b[2J\u009b\u202e"}`);
  expect((out + listed.out).match(/.{81,}/g)).toBeNull();
  expect(JSON.parse(json.out).data[0].output).toBe(text);
});
