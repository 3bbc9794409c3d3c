import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { SOLUTIONS } from "../evaluate/example-solutions.js";
import { ADVICE, startRig } from "./rig.mjs";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const WORKSPACE = here("../../examples/eval/coding/duration");
const PATH = [here("node_modules/.bin"), dirname(process.execPath), "/usr/bin", "/bin"].join(":");

const CLIENTS = {
  claude: { dialect: "messages", shell: (command) => ({ call: "Bash", input: { command } }) },
  codex: { dialect: "responses", shell: (cmd) => ({ call: "exec_command", input: { cmd } }) },
  opencode: { dialect: "chat", shell: (command) => ({ call: "bash", input: { command, description: "Run it" } }) },
};

const isRunning = (text) =>
  readdirSync("/proc").some((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(text);
    } catch {
      return false;
    }
  });

for (const [client, { dialect, shell }] of Object.entries(CLIENTS))
  test(`eval: ${client} solves a task when advised, fails it alone, and leaves nothing behind`, async (t) => {
    const nap = `600.${process.pid}`;
    const write = (code) => shell(`echo ${Buffer.from(code).toString("base64")} | base64 -d > duration.mjs`);
    const small = (seen) => {
      const steps = [
        shell(`setsid sleep ${nap} >/dev/null 2>&1 & ls; env; cat duration.mjs`),
        ...(seen.tools.includes("advisor") ? [{ call: "advisor" }] : []),
        write(seen.has(ADVICE) ? SOLUTIONS.duration : "export const parseDuration = () => 0;"),
      ];
      return [steps[seen.results.length] ?? "I have changed it."];
    };
    const rig = await startRig(t, { dialect, small });
    const task = { prompt: "--Fix it.", workspace: WORKSPACE, client, hidden: "*.test.mjs", command: "node --test" };
    writeFileSync(join(rig.work, "tasks.json"), JSON.stringify([task]));
    const temporary = join(rig.home, "tmp");
    mkdirSync(temporary);

    const arms = ["--arm", "coder", "--arm", "up/small"];
    const args = [here("../../dist/cli/main.js"), "eval", "tasks.json", ...arms, "--config=../conferee.yaml", "--json"];
    const env = { PATH, HOME: rig.home, TMPDIR: temporary, UP_API_KEY: "a-provider-key" };
    const running = promisify(execFile)(process.execPath, args, { cwd: rig.work, env, timeout: 120_000 });
    const { stdout } = await running.catch((error) => assert.fail(`${error.message}\n${error.stdout}`));
    const summary = JSON.parse(stdout);

    const results = readFileSync(join(rig.work, "tasks.json.results.jsonl"), "utf8");
    const { coder, "up/small": alone } = summary.arms;
    assert.deepEqual([coder.passed, coder.consult_rate, alone.failed, alone.consult_rate], [1, 1, 1, 0], results);
    assert.ok(coder.cost_per_solved_usd > 0);
    assert.equal(results.match(/"answer":"I have changed it\."/g).length, 2);

    const looks = rig.upstream.requestsTo("small").filter((seen) => seen.results.length === 1);
    assert.equal(looks.length, 2);
    for (const [look] of looks.map((seen) => seen.results)) {
      assert.match(look, /Number\.parseInt/, "each arm starts from the first files");
      assert.ok(look.includes(`HOME=${temporary}/`), look);
      assert.doesNotMatch(look, /duration\.test|a-provider-key/);
    }
    assert.deepEqual(readdirSync(temporary), []);
    assert.ok(!isRunning(nap) && !existsSync(join(rig.home, `.${client}`)));
    assert.deepEqual([...new Set((await rig.turns()).map(({ route }) => route))], ["(eval)"]);
  });
