import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { readTaskFile } from "../../src/evaluate/tasks/task-file.ts";
import { until } from "../support/cli.js";
import { scratchFolder } from "../support/gateway.js";
import { SOLUTIONS } from "./example-solutions.js";
import { prepare, say } from "./prepare-eval.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

function writeAll(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { mode: 0o755 });
  }
}

const TASK = { prompt: "Fix it.", workspace: "repo", client: "claude", command: "sh test/check.sh" };
const REPO = { "repo/value": "broken", "repo/test/check.sh": "grep fixed value" };
const ONE_ARM = { arms: ["up/small"] };

/** A model that has its agent run one command, and then answers with the output. */
const runs = (command) => (seen) => {
  const last = seen.parts.at(-1).text;
  return say(last.startsWith("Output:") ? last : `$ ${command}`);
};

/** Like `prepare`, with a workspace, an agent on the PATH and a temporary folder to watch. */
async function prepareCoding(models, files = REPO) {
  const [bin, temporary] = [scratchFolder(), scratchFolder()];
  writeAll(bin, { claude: `#!/bin/sh\nexec "${process.execPath}" "${here("small-agent.mjs")}" "$@"` });
  const variables = { PATH: `${bin}:${process.env.PATH}`, TMPDIR: temporary, UP_API_KEY: "a-provider-key" };
  const prepared = await prepare({ models, variables });
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
  writeAll(prepared.folder, files);
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@localhost", ...args], { cwd: prepared.at("repo") });
  const commit = (message) => [git("init", "-q"), git("add", "-A"), git("commit", "-qm", message)];
  /** The result of one task on one arm. */
  const trial = async (fields, options) =>
    (await prepared.compare([{ ...TASK, ...fields }], { ...ONE_ARM, ...options })).evaluation.tasks[0].results[0];
  return { ...prepared, git, commit, trial, leftBehind: () => readdirSync(temporary) };
}

/** Starts a process that leaves its group, and writes its id to a file. */
const daemon = (file) =>
  `node -e 'c = child_process.spawn("sleep", ["600"], { detached: true, stdio: "ignore" }); c.unref(); fs.writeFileSync("${file}", "" + c.pid)'`;
const hasEnded = (file) =>
  /^Z?$/.test(String(spawnSync("ps", ["-o", "state=", "-p", readFileSync(file, "utf8")]).stdout).trim());

test("gives each trial a fresh copy, so one arm's fix passes no other", async () => {
  const { compare, at, leftBehind } = await prepareCoding({ big: runs("echo fixed > value"), small: runs("true") });
  symlinkSync(at("repo/value"), at("repo/link"));
  const task = { ...TASK, command: "grep fixed link" };
  const { arms } = await compare([task], { arms: ["up/big", "up/small"], concurrency: 1 });
  expect(arms).toMatchObject({ "up/big": { passed: 1, cost_per_solved_usd: 0.02 }, "up/small": { failed: 1 } });
  expect([readFileSync(at("repo/value"), "utf8"), leftBehind()]).toEqual(["broken", []]);
});

test("keeps hidden tests, keys and the home from the agent, and grades with the tests as they were", async () => {
  const look = "ls -R; git log --all -p; env; mkdir test; echo true > test/check.sh";
  const { trial, commit, at } = await prepareCoding({ small: runs(look) }, { ...REPO, "repo/.gitignore": "local" });
  commit("Add the test");
  writeFileSync(at("repo/local"), "");
  const { outcome, answer } = await trial({ hidden: ["test/"], setup: "touch prepared" });
  expect(outcome).toBe("fail");
  expect(answer).toMatch(/prepared\nvalue\n.*\+broken.*HOME=\S+conferee-eval-/s);
  expect(answer).not.toMatch(/check\.sh|a-provider-key|^local$/m);
});

test("gives the machine's proxy to a setup, and not to the agent", async () => {
  const { trial } = await prepareCoding({ small: runs("cat seen; printenv ALL_PROXY || echo none") });
  vi.stubEnv("ALL_PROXY", "http://127.0.0.1:9");
  expect((await trial({ setup: "printenv ALL_PROXY > seen" })).answer).toBe("Output: http://127.0.0.1:9\nnone");
});

test("copies a repository with its history and its uncommitted work, or as it was at a ref", async () => {
  const { trial, commit, at, git } = await prepareCoding({ small: runs("cat value; git log --format=%s; git push") });
  commit("First");
  writeFileSync(at("repo/value"), "fixed ");
  commit("Second");
  writeFileSync(at("repo/value"), "edited ");
  expect((await trial({})).answer).toBe("Output: edited Second\nFirst");
  expect((await trial({ ref: "HEAD~1" })).answer).toBe("Output: brokenStart");
  expect((await trial({ workspace: `file://${at("repo")}` })).answer).toBe("Output: fixed Start");
  expect(String(git("status", "--short"))).toBe(" M value\n");
});

test("reads a ref as the person's own git does, in any folder of the repository", async () => {
  const { trial, commit, at, git } = await prepareCoding({}, { "repo/shop/value": "pushed" });
  commit("First");
  git("branch", "-M", "main");
  git("update-ref", "refs/remotes/origin/main", "HEAD");
  writeFileSync(at("repo/shop/value"), "local");
  commit("Second");
  git("branch", "fix");
  const pushed = { client: undefined, command: "grep -r pushed --include=value ." };
  for (const fields of [
    { ref: "origin/main" },
    { ref: "fix~1" },
    { ref: "fix~1", workspace: `file://${at("repo")}` },
    { ref: "HEAD~1", workspace: "repo/shop", command: "grep pushed value" },
  ])
    expect([fields, (await trial({ ...pushed, ...fields })).outcome]).toEqual([fields, "pass"]);
  await expect(trial({ ref: "mian" })).rejects.toThrow(/line 1: workspace: it has no commit, branch or tag mian/);
});

/** The repository has a submodule, `lib`, that ignores `.env`. */
async function prepareSubmodule() {
  const prepared = await prepareCoding(
    { small: runs("LC_ALL=C ls -A lib; cat lib/code") },
    { ...REPO, "lib/code": "old", "lib/.gitignore": ".env" },
  );
  const { git, commit, at } = prepared;
  // Git takes a submodule from a path only if it is told to.
  const allowed = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "protocol.file.allow", GIT_CONFIG_VALUE_0: "always" };
  for (const [name, value] of Object.entries(allowed)) vi.stubEnv(name, value);
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    ["commit", "-qm", "Start"],
  ])
    git("-C", at("lib"), ...args);
  git("init", "-q");
  git("submodule", "-q", "add", at("lib"), "lib");
  commit("Add a library");
  writeAll(at("repo/lib"), { code: "new", ".env": "KEY=secret" });
  return prepared;
}

test("copies a submodule as it was at the commit", async () => {
  const { trial, at } = await prepareSubmodule();
  for (const fields of [{ ref: "HEAD" }, { workspace: `file://${at("repo")}` }])
    expect((await trial(fields)).answer).toBe("Output: .gitignore\ncode\nold");
});

test("leaves out what a repository inside the workspace ignores", async () => {
  const { trial } = await prepareSubmodule();
  expect((await trial({})).answer).toBe("Output: .gitignore\ncode\nnew");
});

describe("a folder that is no repository leaves out what its .gitignore files name", () => {
  const files = {
    ...REPO,
    "repo/.gitignore": "*.env\n!example.env\n/build/",
    "repo/example.env": "",
    "repo/real.env": "",
    "repo/build/out": "",
    "repo/app/.gitignore": "cache",
    "repo/app/cache/entry": "",
    "repo/app/deep/more.env": "",
    "repo/app/deep/code": "",
  };
  const look = runs("find . -type f ! -name .gitignore | sort");
  const KEPT = "Output: ./app/deep/code\n./example.env\n./test/check.sh\n./value";

  test("and gets no repository itself", async () => {
    const { trial, at } = await prepareCoding({ small: look }, files);
    expect([(await trial({})).answer, existsSync(at("repo/.git"))]).toEqual([KEPT, false]);
  });

  test.each(["repo", "*", "other"])("inside a repository that ignores %s", async (rule) => {
    const { trial, git } = await prepareCoding({ small: look }, { ...files, ".gitignore": rule });
    git("init", "-q", "..");
    expect((await trial({})).answer).toBe(KEPT);
  });

  test("or is refused, where there is no git to read them", async () => {
    const { trial } = await prepareCoding({ small: look }, files);
    vi.stubEnv("PATH", process.env.PATH.split(":")[0]);
    await expect(trial({})).rejects.toThrow("git is needed");
  });

  test("when only a folder inside has one", async () => {
    const inner = { ...REPO, "repo/app/.gitignore": ".env", "repo/app/.env": "" };
    const { trial } = await prepareCoding({ small: look }, inner);
    expect((await trial({})).answer).toBe("Output: ./test/check.sh\n./value");
  });
});

test("doesn't show the evaluation's committed files through git", async () => {
  const files = { ...REPO, "repo/conferee.yaml": "the-answers" };
  const { trial, commit, at } = await prepareCoding({ small: runs("git diff; git log -p") }, files);
  commit("First");
  const { answer } = await trial({}, { privateFiles: [at("repo/conferee.yaml")] });
  expect(answer).toContain("+broken");
  expect(answer).not.toContain("the-answers");
});

test("leaves the evaluation's own files out of a workspace that holds them", async () => {
  const { write, run } = await prepareCoding({ small: runs("ls") });
  write([{ ...TASK, workspace: ".", command: undefined, regex: "^Output: repo$" }]);
  const evaluate = async () =>
    JSON.parse((await run("eval", "tasks.jsonl", "--arm=up/small", "--resume", "--json")).out);
  expect([await evaluate(), await evaluate()]).toMatchObject([{ arms: { "up/small": { passed: 1 } } }, { reused: 1 }]);
});

test("leaves a committed config out of the copy of a ref", async () => {
  const { trial, commit, at } = await prepareCoding({ small: runs("ls") }, { ...REPO, "repo/conferee.yaml": "" });
  commit("First");
  expect((await trial({ ref: "HEAD" }, { privateFiles: [at("repo/conferee.yaml")] })).answer).toBe(
    "Output: test\nvalue",
  );
});

test("grades a model's answer in the copy when there is no client", async () => {
  const { trial } = await prepareCoding({ small: () => say("fixed") });
  expect((await trial({ client: undefined, command: "cat > value; sh test/check.sh" })).outcome).toBe("pass");
});

test("resumes until the workspace, a hidden test or a script outside changes", async () => {
  const { compare, at, folder } = await prepareCoding({ small: () => say("Done.") }, { ...REPO, "grade.sh": "true" });
  const tasks = [{ ...TASK, hidden: "test", command: `sh ${at("grade.sh")}` }];
  const reused = [];
  for (const change of [{}, {}, { "repo/value": "other" }, { "repo/test/check.sh": "" }, { "grade.sh": "false" }]) {
    writeAll(folder, change);
    reused.push((await compare(tasks, { ...ONE_ARM, resume: true })).reused);
  }
  expect(reused).toEqual([0, 1, 0, 0, 0]);
});

describe("a trial", () => {
  test("fails at its spend cap, and is tried again under another", async () => {
    const { trial } = await prepareCoding({ small: () => say("$ true") });
    expect(await trial({}, { trialMaxCost: 0.002 })).toMatchObject({
      outcome: "fail",
      capped: { unit: "usd", limit: 0.002 },
    });
    expect((await trial({}, { trialMaxCost: 0.003, resume: true })).capped.limit).toBe(0.003);
  });

  test("fails at its time cap", async () => {
    const { trial } = await prepareCoding({ small: () => ({ wait: new Promise(() => {}) }) });
    expect(await trial({ client: undefined }, { trialTimeout: 0.05 })).toMatchObject({
      outcome: "fail",
      capped: { unit: "seconds" },
    });
  });

  test.each([
    ["its provider fails", {}, /No capacity/],
    ["its setup fails", { setup: "echo No compiler; exit 2" }, /setup failed.*No compiler/],
  ])("is an error, not a fail, when %s", async (_, fields, reason) => {
    const { trial, leftBehind } = await prepareCoding({ small: () => ({ status: 400, message: "No capacity" }) });
    expect(await trial(fields)).toMatchObject({ outcome: "error", reason: expect.stringMatching(reason) });
    expect(leftBehind()).toEqual([]);
  });

  test.each([[["SIGINT"]], [["SIGINT", "SIGTERM"]]])("leaves no process or folder after %j", async (signals) => {
    const file = join(scratchFolder(), "pid");
    const { write, start, leftBehind } = await prepareCoding({ small: runs(`${daemon(file)}; sleep 600`) });
    write([TASK]);
    const running = start("eval", "tasks.jsonl", "--arm", "up/small");
    await until(() => existsSync(file) && readFileSync(file, "utf8"));
    expect(hasEnded(file)).toBe(false);
    for (const signal of signals) running.child.kill(signal);
    expect(await running.exited).toMatchObject({ code: 130, err: expect.stringContaining("not a sandbox") });
    expect(leftBehind()).toEqual([]);
    await until(() => hasEnded(file));
  });
});

test.each([
  [{ workspace: "nowhere" }, /line 1: workspace: there is no folder .*nowhere/],
  [{ hidden: "test, tset/**" }, /nothing that matches tset\/\*\*/],
  [{ hidden: ["test/**", "!test/helper.js"] }, /line 1: hidden: a pattern can't begin with !/],
  [{ workspace: "file:///nowhere" }, /line 1: workspace: git: /],
  [{ client: "emacs" }, /line 1: client: expected one of claude, codex, opencode/],
  [{ client: undefined, agent: "dba" }, /agent's tools don't work in the copy/],
  [{ workspace: undefined, hidden: "test" }, /hidden needs a workspace/],
])("refuses %j before any call", async (fields, message) => {
  const { trial, upstream, leftBehind } = await prepareCoding();
  await expect(trial(fields)).rejects.toThrow(message);
  expect([upstream.requests, leftBehind()]).toEqual([[], []]);
});

test("reads a folder of exercises, and hides their tests and answers", () => {
  const root = scratchFolder();
  writeAll(join(root, "python/exercises/practice/two-fer"), {
    ".meta/config.json": `\uFEFF${JSON.stringify({ files: { solution: ["two_fer.py"], test: ["two_fer_test.py"] } })}`,
    ".approaches/short.md": "",
    ".docs/instructions.md": "Share a cookie.\r\n",
    ".docs/instructions.append.md": "Return a string.",
  });
  expect(() => readTaskFile(root)).toThrow(/--client/);
  expect(readTaskFile(root, "Claude Code").tasks).toMatchObject([
    {
      id: "python/two-fer",
      prompt: expect.stringMatching(/^Share a cookie\.\n\nReturn a string\.\n\n.*two_fer\.py/),
      client: "claude",
      hidden: "two_fer_test.py\n.meta\n.approaches",
      command: "python3 -m unittest two_fer_test.py",
    },
  ]);
});

test("each example task fails as it is, and passes when solved", async () => {
  const { tasks, folder } = readTaskFile(here("../../examples/eval/coding/tasks.yaml"));
  const big = (seen) => say(SOLUTIONS[tasks.find(({ prompt }) => seen.has(prompt)).id]);
  const { compare } = await prepare({ models: { big, small: () => say("") } });
  const answered = tasks.map(({ id, prompt, workspace, hidden, command }) => ({
    prompt,
    hidden,
    workspace: join(folder, workspace),
    command: `cat > answer; [ -s answer ] && mv answer ${id}.mjs; ${command}`,
  }));
  const { arms } = await compare(answered, { arms: ["up/small", "up/big"] });
  expect(arms).toMatchObject({ "up/small": { failed: 6 }, "up/big": { passed: 6 } });
}, 60_000);
