import { mkdirSync, ReadStream, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { checkpointsOf } from "../../src/advisor/checkpoints/index.ts";
import { adoptPrefixedVariables } from "../../src/cli/hook/hook-engine.ts";
import { readHookEvent } from "../../src/clients/hooks.ts";
import { textOf } from "../../src/core/transcript.ts";
import { mayConsult } from "../../src/hook/due-at-event.ts";
import { wholeSession } from "../../src/hook/session-at-event.ts";
import { writtenCheckpoints } from "../../src/hook/written-checkpoints.ts";
import { claudeLog, codexLog, jsonLines } from "../support/agent-logs.js";
import { CLI, workspace } from "../support/cli.js";
import { scratchFolder, startUpstream } from "../support/gateway.js";

const STOP = { hook_event_name: "Stop", last_assistant_message: "Done." };
const bash = (hook_event_name, command, fields) => ({
  hook_event_name,
  tool_name: "Bash",
  tool_input: { command },
  tool_use_id: "new",
  ...fields,
});
const failed = (command) => bash("PostToolUseFailure", command, { error: "Exit code 1\nno such file" });
const task = () => claudeLog().say("Fix it.");

describe("an event", () => {
  const checkpoints = checkpointsOf({ before_tools: ["Edit", "exec_command"], stuck: 3, done: true });
  const file = () => join(scratchFolder(), "log.jsonl");

  function sessionAt(event, { lines }, marks = [], log = file()) {
    writeFileSync(log, jsonLines(lines));
    return { log, marks, happening: readHookEvent({ session_id: "one", ...event }).happening };
  }
  const isDue = (...given) => mayConsult(checkpoints, sessionAt(...given));
  const exit = (exit_code) => ["event_msg", { type: "item_completed", item: { id: "new", exit_code } }];
  const polling = () =>
    codexLog().say("Wait.").step("cat state", "busy\n").step("cat state", "busy\n").call("cat state", "new");

  test.each([
    ["an answer after a change", STOP, task().edit(), true],
    ["an answer that the log already has", STOP, task().edit().answer(), true],
    ["an answer whose change has no result in the log yet", STOP, task().call("Write", {}, "one"), true],
    ["an answer after reading only", STOP, task().edit().answer().say("Why?").step("Read", {}), false],
    ["an answer a megabyte after its change", STOP, task().edit().step("Read", {}, "x".repeat(1e6)), true],
    ["a third failure that the log lacks", failed("c"), task().fail("a").fail("b"), true],
    [
      "a third failure that the log has",
      failed("c"),
      task().fail("a").fail("b").step("Bash", {}, "", true, "new"),
      true,
    ],
    ["a third failure, a megabyte after the first", failed("c"), task().fail("a").fail("b".repeat(1e6)), true],
    ["a second failure that the log has", failed("b"), task().fail("a").step("Bash", {}, "", true, "new"), false],
    [
      "a success after two failures",
      bash("PostToolUse", "c", { tool_response: { stdout: "Error: 0" } }),
      task().fail("a").fail("b"),
      false,
    ],
    [
      "a third repeat in Codex",
      bash("PostToolUse", "cat state", { tool_response: "busy\n" }),
      polling().add(...exit(0)),
      true,
    ],
    [
      "a new output in Codex",
      bash("PostToolUse", "cat state", { tool_response: "ready\n" }),
      polling().add(...exit(0)),
      false,
    ],
    [
      "a watched call, by the name in Codex's log",
      bash("PreToolUse", "ls"),
      codexLog().say("Go.").call("ls", "new"),
      true,
    ],
    ["a call that isn't watched", bash("PreToolUse", "ls"), task(), false],
  ])("%s", async (_name, event, log, expected) => expect(await isDue(event, log)).toBe(expected));

  test("leaves a mark that stays after its result, however late the log gets that", async () => {
    const log = task().fail("a").fail("b");
    const { place } = await wholeSession(sessionAt(failed("c"), log));
    log.step("Bash", { command: "c" }, "", true, "new");
    const { transcript, isFirstInTask } = await wholeSession(sessionAt(STOP, log, [{ trigger: "stuck", ...place }]));
    expect(transcript.slice(-3).map(({ parts, trigger }) => trigger ?? parts[0].kind)).toEqual([
      "result",
      "stuck",
      "text",
    ]);
    expect(isFirstInTask).toBe(false);
  });

  test("doesn't take a compaction for a new task", async () => {
    const log = task().edit();
    const marks = [{ trigger: "done", ...(await wholeSession(sessionAt(STOP, log))).place }];
    expect((await wholeSession(sessionAt(STOP, log.compact(), marks))).isFirstInTask).toBe(false);
    expect((await wholeSession(sessionAt(STOP, log.say("Next."), marks))).isFirstInTask).toBe(true);
  });

  const textsAt = async (session) => (await wholeSession(session)).transcript.map(({ parts }) => textOf(parts));

  test("has nothing that the person rewound in Claude Code, and all of its parallel results", async () => {
    const log = task().answer("Fixed.");
    const say = (content, parentUuid) => log.add("user", { parentUuid, message: { role: "user", content } });
    const result = (id) => say([{ type: "tool_result", tool_use_id: id, content: "ok" }], "calls");
    say("Drop the table.", "fixed").edit();
    const marks = [{ trigger: "done", ...(await wholeSession(sessionAt(STOP, log))).place }];
    say("Back it up.", "fixed").call("Write", {}, "one").call("Write", {}, "two");
    for (const id of ["one", "two"]) result(id);
    const session = sessionAt(STOP, log, marks);
    expect(await textsAt(session)).toEqual(["Fix it.", "Fixed.", "Back it up.", "", "", "", "Done."]);
    expect((await wholeSession(session)).transcript.at(-2).parts).toHaveLength(2);
  });

  test("has what Codex kept of its earlier logs, after a fork or an edited message", async () => {
    const home = scratchFolder();
    vi.stubEnv("HOME", home);
    vi.stubEnv("CODEX_HOME", home);
    onTestFinished(() => vi.unstubAllEnvs());
    mkdirSync(join(home, "sessions"));
    /** Leaves a log with a last message that the next one, which it returns, has dropped. */
    function branch(log, id) {
      const history_base = { thread_id: id, end_byte_offset: jsonLines(log.lines).length };
      writeFileSync(join(home, "sessions", `rollout-${id}.jsonl`), jsonLines(log.say("Drop the table.").lines));
      return codexLog({ meta: { history_base } });
    }
    const second = branch(codexLog().say("Fix it.").answer("Fixed."), "first");
    const third = branch(second.say("Test it.").answer("Tested."), "second").say("Back it up.");
    const kept = ["Fix it.", "Fixed.", "Test it.", "Tested."];
    expect(await textsAt(sessionAt(STOP, third))).toEqual([...kept, "Back it up.", "Done."]);
    rmSync(join(home, "sessions"), { recursive: true });
    expect(await textsAt(sessionAt(STOP, third))).toEqual(["Back it up.", "Done."]);
  });

  test("in a long log is read back to the last compaction and the task's start, and no further", async () => {
    const read = (log, length) => log.step("Read", {}, "x".repeat(length));
    const log = read(task(), 7e6).answer().say("Next.");
    const session = sessionAt(STOP, read(log, 300_000).compact().edit());
    const bytesRead = vi.spyOn(ReadStream.prototype, "push");
    const { transcript, isFirstInTask } = await wholeSession(session);
    const total = bytesRead.mock.calls.reduce((sum, [chunk]) => sum + (chunk?.length ?? 0), 0);
    bytesRead.mockRestore();
    expect(transcript.map(({ parts }) => parts[0].kind)).toEqual(["text", "call", "result", "text"]);
    expect(isFirstInTask).toBe(true);
    expect(total).toBeGreaterThan(300_000);
    expect(total).toBeLessThan(3e6);

    const marks = [{ trigger: "done", ...(await wholeSession(sessionAt(STOP, log))).place }];
    expect((await wholeSession(sessionAt(STOP, read(log, 300_000).compact(), marks))).isFirstInTask).toBe(false);
  });

  test("of a subagent is left alone", () =>
    expect(readHookEvent({ ...STOP, session_id: "one", agent_id: "a" }).happening).toBeUndefined());
});

test.each(["{ stuck: '3' }", "{ done: yes }", "{ stuk: 3 }", "{ before_tools: Edit }", "{ ["])(
  "checkpoints written as %s are left to the full check",
  (written) =>
    expect(writtenCheckpoints(`routes: { coder: { advisors: [], checkpoints: ${written} } }`)).toBeUndefined(),
);

describe("the command", () => {
  async function hooked(big, fields, variables) {
    const upstream = await startUpstream({ big });
    const route = { executor: "absent/small", advisors: [{ model: "up/big" }], checkpoints: { done: true }, ...fields };
    const place = workspace(
      {
        providers: { up: upstream.config("messages") },
        models: { "up/big": { price: { input: 5, output: 25 } } },
        routes: { coder: route },
      },
      variables,
    );
    const transcript_path = join(place.folder, "log.jsonl");
    async function send(event, log, node = []) {
      if (log) writeFileSync(transcript_path, jsonLines(log.lines));
      const running = place.launch(process.execPath, [...node, CLI, "hook"]);
      running.child.stdin.end(
        typeof event === "string" ? event : JSON.stringify({ session_id: "one", transcript_path, ...event }),
      );
      const { code, out, err } = await running.exited;
      expect({ code, err }).toEqual({ code: 0, err: "" });
      return out && JSON.parse(out);
    }
    return { ...place, upstream, send };
  }

  test("sends unfinished work back once, without its secrets, and books that", async () => {
    const { send, run, upstream } = await hooked(() => "REVISE: add a test.", { executor: "up/small" });
    const secret = `ghp_${"a1B2".repeat(9)}`;
    const log = task().edit(`token = "${secret}"`);
    const answers = await Promise.all([send(STOP, log), send(STOP)]);
    expect(answers.filter(Boolean)).toEqual([
      {
        decision: "block",
        reason: expect.stringContaining("add a test."),
        systemMessage: expect.stringMatching(/sent back.*\$0\.0/),
      },
    ]);
    expect(
      await send({ ...STOP, stop_hook_active: true }, log.answer().say("Stop hook feedback:\nadd a test.").answer()),
    ).toBe("");
    expect(upstream.requests.map((seen) => [seen.has("a.py"), seen.has(secret)])).toEqual([[true, false]]);
    expect(JSON.parse((await run("usage", "--format", "json")).out).total.consultations).toBe(1);
  });

  describe("with several calls in one reply", () => {
    const watched = { checkpoints: { before_tools: ["Bash", "exec_command"] } };
    const before = (tool_use_id) => bash("PreToolUse", "rm -r data", { tool_use_id });
    const decision = (answer) => answer.hookSpecificOutput?.permissionDecision;

    test.each([
      ["REVISE: keep the data.", "deny"],
      ["APPROVE", undefined],
    ])("gives parallel ones the same answer to %s, and lets the next reply run", async (advice, expected) => {
      const { send, upstream } = await hooked(() => advice, watched);
      const log = codexLog().say("Tidy up.").call("rm -r data", "a").call("rm -r data", "b").call("rm -r data", "c");
      const answers = await Promise.all([send(before("a"), log), send(before("b")), send(before("c"))]);
      expect(answers.map(decision)).toEqual([expected, expected, expected]);
      log.add("response_item", { type: "function_call_output", call_id: "a", output: "" }).call("ls", "d");
      expect([await send(before("d"), log), upstream.requests.length]).toEqual(["", 1]);
    });

    test("holds back a reply whose calls are far apart in a long log, and no later one", async () => {
      const { send } = await hooked(() => "REVISE: keep the data.", watched);
      const log = codexLog().say("Tidy up.").step("cat big", "x".repeat(1e6)).call("rm -r data", "a");
      expect(decision(await send(before("a"), log))).toBe("deny");
      expect(decision(await send(before("c"), log.call("x".repeat(300_000), "b").call("ls", "c")))).toBe("deny");
      log.add("response_item", { type: "function_call_output", call_id: "a", output: "" }).call("ls", "d");
      expect(await send(before("d"), log)).toBe("");
    });

    test("leaves the advice as the only reason, where the hook is installed twice", async () => {
      const { send } = await hooked(() => "REVISE: keep the data.", watched);
      const answers = await Promise.all([send(before("a"), task().call("Bash", {}, "a")), send(before("a"))]);
      expect(
        answers.filter(Boolean).map(({ hookSpecificOutput }) => hookSpecificOutput.permissionDecisionReason),
      ).toEqual([expect.stringContaining("keep the data")]);
    });

    test("holds back those that the log lacks, until the round ends", async () => {
      const { send } = await hooked(() => "REVISE: keep the data.", watched);
      const log = task().call("Bash", {}, "a");
      expect(decision(await send(before("a"), log))).toBe("deny");
      expect(decision(await send(before("b"), log.result("a", "Denied.", true)))).toBe("deny");
      await send({ hook_event_name: "PostToolBatch", tool_calls: [before("a"), before("b")] });
      expect(await send(before("c"))).toBe("");
    });
  });

  test("gives the agent no escape sequence to show", async () => {
    const { send } = await hooked(() => "REVISE: \u001b[8madd a test.");
    expect((await send(STOP, task().edit())).reason).toContain("REVISE: [8madd a test.");
  });

  test("keeps to a task's budget, which starts afresh when a person speaks", async () => {
    const { send } = await hooked(() => "REVISE: more.", { budget: { per_task: { consultations: 1 } } });
    const log = task().edit();
    expect((await send(STOP, log)).decision).toBe("block");
    expect(await send(STOP, log.answer().edit())).toEqual({ systemMessage: expect.stringContaining("budget") });
    expect((await send(STOP, log.answer().say("Next.").edit())).decision).toBe("block");
  });

  test("lets the agent go on when the advisor fails, and says so once", async () => {
    const { send } = await hooked(() => ({ status: 400, message: `No credit (req_${Math.random()}).` }));
    const log = task().edit();
    expect(await send(STOP, log)).toEqual({ systemMessage: expect.stringContaining("No credit") });
    expect(await send(STOP, log.answer().say("Next.").edit())).toBe("");
  });

  test("lets the agent go on with a broken config or input", async () => {
    const { send } = await hooked(() => "APPROVE", { checkpoints: { dnoe: true } });
    expect(await send(STOP, task().edit())).toEqual({ systemMessage: expect.stringContaining("dnoe: unknown field") });
    expect(await send("{")).toEqual({ systemMessage: expect.stringContaining("standard input") });
  });

  test("loads neither the engine nor the config's schema when nothing is due", async () => {
    const { send, folder } = await hooked(() => "APPROVE");
    const spy = `import { appendFileSync } from "node:fs";
      export const load = (url, context, next) => (appendFileSync("loaded", url + " "), next(url, context));`;
    writeFileSync(join(folder, "spy.mjs"), spy);
    writeFileSync(
      join(folder, "register.mjs"),
      `(await import("node:module")).register("./spy.mjs", import.meta.url);`,
    );
    expect(await send(STOP, task().step("Read", {}), ["--import", "./register.mjs"])).toBe("");
    const loaded = readFileSync(join(folder, "loaded"), "utf8");
    expect(loaded).toContain("checkpoints/done.js");
    expect(loaded.match(/\S*\/(zod|engine|store|providers)\/\S*/g)).toBeNull();
  });
});

test("a key for the advisor alone doesn't go to the agent's own server", () => {
  const env = { ANTHROPIC_BASE_URL: "theirs", CONFEREE_ANTHROPIC_API_KEY: "key", OPENAI_BASE_URL: "theirs" };
  Object.assign(env, { CONFEREE_OPENAI_BASE_URL: "ours", CONFEREE_OPENAI_API_KEY: "other" });
  adoptPrefixedVariables(env);
  expect(env).toMatchObject({ ANTHROPIC_API_KEY: "key", OPENAI_API_KEY: "other", OPENAI_BASE_URL: "ours" });
  expect(env).not.toHaveProperty("ANTHROPIC_BASE_URL");
});

test("with no config, the advisor is on the key that was set for it, and not on the agent's own", async () => {
  const bin = scratchFolder();
  writeFileSync(join(bin, "claude"), "#!/bin/sh", { mode: 0o755 });
  const own = { ANTHROPIC_API_KEY: "own", ANTHROPIC_BASE_URL: "http://127.0.0.1:9" };
  const advisors = { CONFEREE_OPENAI_API_KEY: "key", CONFEREE_OPENAI_BASE_URL: "http://127.0.0.1:9/v1" };
  const { err } = await workspace(undefined, { PATH: bin, ...own, ...advisors }).run("claude", "--hooks");
  expect(err).toMatch(/^conferee: openai\/\S+ advises/);
});

describe("installing", () => {
  test("names the config in full, or none, so that no repository's own is obeyed", async () => {
    const commandIn = async ({ run }) =>
      JSON.parse((await run("setup", "claude", "--hooks")).out).hooks.Stop[0].hooks[0].command;
    const place = workspace({
      routes: { coder: { executor: "demo/executor", advisors: [{ model: "demo/advisor" }] } },
    });
    expect(await commandIn(place)).toContain(`hook --config ${join(place.folder, "conferee.yaml")} --route coder`);
    expect(await commandIn(workspace())).toMatch(/hook --starter$/);
  });

  test("with no config refuses a route that the hook wouldn't find", async () => {
    const { out, err } = await workspace().run("setup", "claude", "--hooks", "--route", "team");
    expect([out, err]).toEqual(["", expect.stringContaining('There is no route "team". Give --route one of: coder.')]);
  });

  test("for one run gives the agent its own environment, with no key of the advisor's under the usual name", async () => {
    const bin = scratchFolder();
    writeFileSync(
      join(bin, "claude"),
      `#!${process.execPath}\nconsole.log(JSON.stringify([process.env, process.argv.slice(2)]));`,
      { mode: 0o755 },
    );
    const variables = { PATH: bin, CONFEREE_ANTHROPIC_API_KEY: "for-the-advisor" };
    const { folder, run } = workspace(undefined, variables);
    const { out, err } = await run("claude", "--hooks", "--", "-p", "Hello");
    expect(err).toContain("anthropic/");
    expect(JSON.parse(out)).toEqual([
      { ...variables, HOME: folder },
      [expect.stringMatching(/^--plugin-dir=/), "-p", "Hello"],
    ]);
  });
});
