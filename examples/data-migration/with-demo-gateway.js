// Runs a command beside a throwaway gateway, whose agent `migrator` has scripts for models and no tools of its own.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import { startDemoModels } from "./demo-models.js";

const CONFEREE = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

const [command, ...args] = process.argv.slice(2);
if (!command) {
  console.error("Name a command, such as: python3 examples/data-migration/python/migrate.py");
  process.exit(2);
}

const demo = await startDemoModels();
const cwd = mkdtempSync(join(tmpdir(), "demo-gateway-"));
const agents = { migrator: { model: "demo/script", mode: "full_advisor" } };
writeFileSync(
  join(cwd, "conferee.yaml"),
  stringify({ data_dir: cwd, providers: { demo: demo.config("chat") }, agents }),
);

const options = { cwd, env: {} };
const makeKey = (...flags) =>
  JSON.parse(execFileSync(process.execPath, [CONFEREE, "keys", "create", "--json", ...flags], options)).key;
const keys = { CONFEREE_KEY: makeKey("application"), CONFEREE_APPROVER_KEY: makeKey("terminal", "--approver") };
const gateway = spawn(process.execPath, [CONFEREE, "serve", "--port", "0"], {
  ...options,
  stdio: ["ignore", "pipe", "ignore"],
});
const stopped = once(gateway, "exit");

async function addressOf({ stdout }) {
  for await (const line of createInterface({ input: stdout })) {
    const address = /http:\/\/127\.0\.0\.1:\d+/.exec(line);
    if (address) return address[0];
  }
  throw new Error("The gateway did not start.");
}

try {
  const env = { ...process.env, ...keys, CONFEREE_URL: await addressOf(gateway) };
  gateway.stdout.resume();
  console.log("Scripts stand in for the models. The gateway and the tools are real.");
  [process.exitCode] = await once(spawn(command, args, { env, stdio: "inherit" }), "exit");
} finally {
  gateway.kill();
  await Promise.all([stopped, demo.close()]);
  rmSync(cwd, { recursive: true });
}
