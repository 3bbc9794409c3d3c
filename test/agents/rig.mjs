import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { networkInterfaces, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { endMarkedProcesses, MARK_VARIABLE } from "../../dist/evaluate/workspace/processes.js";
import { startScriptedProvider } from "../../dist/testing/index.js";
import { openTerminal } from "./terminal.mjs";

assert.deepEqual(
  Object.keys(networkInterfaces()),
  ["lo"],
  "Start these tests with test/agents/run, which isolates them.",
);

export const DIALECTS = ["messages", "chat", "responses"];
export const ADVICE = "1. Read the source before you copy it.";
export const CONTEXT = 120_000;

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const CLI = here("../../dist/cli/main.js");
const PATH = [here("node_modules/.bin"), dirname(process.execPath), "/usr/bin", "/bin"].join(":");
const ADMIN_TOKEN = "test-admin-token";

async function run(file, args, options) {
  const running = promisify(execFile)(file, args, { timeout: 60_000, ...options });
  running.child.stdin.end();
  const { stdout } = await running.catch((error) => assert.fail(`${error.message}\n${error.stdout}`));
  return stdout;
}

/**
 * The built gateway in a process of its own, for one test. Its route runs the script `small` with `big` as
 * advisor, both on a scripted provider of this dialect. The test fails if that provider rejects a request.
 */
export async function startRig(t, { dialect, small, profile, route = "coder", ...fields }) {
  const upstream = await startScriptedProvider({ small, big: () => ADVICE });
  const folder = mkdtempSync(join(tmpdir(), "conferee-"));
  const [home, work, config] = ["home", "work", "conferee.yaml"].map((name) => join(folder, name));
  for (const each of [home, work]) mkdirSync(each);
  const price = { input: 1, output: 5 };
  const settings = {
    data_dir: "data",
    providers: { up: upstream.config(dialect) },
    models: { "up/small": { context_window: CONTEXT, price, ...profile }, "up/big": { price }, "up/judge": { price } },
    routes: { [route]: { executor: "up/small", advisors: [{ model: "up/big" }], ...fields } },
  };
  writeFileSync(config, JSON.stringify(settings));
  const env = { PATH, HOME: home, [MARK_VARIABLE]: folder };
  const gateway = spawn(process.execPath, [CLI, "serve", "--config", config, "--port", "0"], {
    env: { ...env, CONFEREE_ADMIN_TOKEN: ADMIN_TOKEN, CONFEREE_LOG: "error" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(gateway, "exit");
  let terminals = 0;
  t.after(async () => {
    // An agent whose terminal has closed goes on writing to its home for a while.
    endMarkedProcesses(folder);
    await Promise.all([exited, upstream.close()]);
    await rm(folder, { recursive: true, force: true, maxRetries: 10 });
    assert.deepEqual(upstream.rejections, []);
  });
  const [url] = String(await Promise.race([once(gateway.stdout, "data"), exited])).match(/http:\S+/);
  const printed = {};
  const setup = (client) =>
    (printed[client] ??= run(process.execPath, [CLI, "setup", client, "--config", config, "--url", url], { env }));

  return {
    upstream,
    home,
    work,
    config,
    /** Runs a program in the project's folder, and resolves with its output. */
    run: (program, args, variables) => run(program, args, { cwd: work, env: { ...env, ...variables } }),
    conferee(args, variables) {
      return this.run(process.execPath, [CLI, ...args], variables);
    },
    /** Runs `conferee AGENT` in a terminal. It serves a gateway of its own, on the same store. */
    terminal(agent, args, variables) {
      const command = [process.execPath, CLI, agent, "--config", config, "--", ...args];
      const socket = join(folder, `tmux-${terminals++}`);
      return openTerminal({ socket, command, cwd: work, env: { ...env, ...variables } });
    },
    /** What `conferee setup` prints. */
    setup,
    /** Runs the command that `conferee setup` prints, with these arguments after it and less any setting `omitted`. */
    async launch(client, args, variables, omitted = "") {
      const command = `${(await setup(client)).replace(omitted, "").trim()} "$@"`;
      return run("sh", ["-c", command, "sh", ...args], { cwd: work, env: { ...env, ...variables } });
    },
    /** The ledger's turns, oldest first. */
    async turns() {
      const response = await fetch(`${url}/admin/turns`, { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } });
      return (await response.json()).data.reverse();
    },
  };
}
