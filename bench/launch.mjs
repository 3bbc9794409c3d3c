import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";

const scratch = mkdtempSync(join(tmpdir(), "conferee-bench-"));
const running = new Set();

process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
  rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(128 + constants.signals[signal]));

/** An empty folder that lasts until the benchmark ends. */
export function newHome() {
  return mkdtempSync(join(scratch, "home-"));
}

/** Runs a program in `home` with none of our environment, so that it can find no real provider's key. */
export function launch(args, home, program = process.execPath) {
  const logFile = join(home, "output.log");
  const log = openSync(logFile, "a");
  const env = {
    HOME: home,
    NODE_ENV: "production",
    // Cloud SDKs that find no credentials would otherwise ask the machine's metadata service.
    AWS_EC2_METADATA_DISABLED: "true",
    METADATA_SERVER_DETECTION: "none",
  };
  const child = spawn(program, args, { cwd: home, env, stdio: ["ignore", log, log] });
  closeSync(log);
  running.add(child);
  const exited = once(child, "exit").finally(() => running.delete(child));

  /** Gives the exit status, or null if a signal ended the process. It is killed if it takes over 10 s. */
  async function wait() {
    const timer = setTimeout(() => child.kill("SIGKILL"), 10_000);
    const [status] = await exited;
    clearTimeout(timer);
    return status;
  }

  return {
    pid: child.pid,
    isRunning: () => running.has(child),
    lastOutput: () => readFileSync(logFile, "utf8").slice(-1500),
    wait,
    stop() {
      child.kill("SIGTERM");
      return wait();
    },
  };
}
