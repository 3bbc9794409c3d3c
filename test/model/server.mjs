import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const START_MS = 120_000;
const STOP_MS = 5_000;
const LOG_CHARS = 8_000;

async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return port;
}

async function isHealthy(url) {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(2_000) });
    await response.arrayBuffer();
    return response.ok;
  } catch {
    return false;
  }
}

/**
 * Runs a server on a free loopback port and waits for its `health` path to answer.
 * Its environment holds only `env` and a throwaway HOME, so it sees none of the developer's keys or settings.
 */
export async function startServer({ command, args, env, health }) {
  const home = await mkdtemp(join(tmpdir(), "conferee-model-"));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const child = spawn(command, args({ port, home }).map(String), {
    cwd: home,
    env: { HOME: home, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });

  let log = "";
  const record = (text) => {
    log = `${log}${text}`.slice(-LOG_CHARS);
  };
  child.on("error", record);
  child.stdout.on("data", record);
  child.stderr.on("data", record);

  let running = true;
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  const closed = new Promise((resolve) => child.once("close", resolve)).then(() => {
    running = false;
    process.off("exit", kill);
  });

  async function stop() {
    const timer = setTimeout(kill, STOP_MS);
    child.kill("SIGTERM");
    await closed;
    clearTimeout(timer);
    await rm(home, { recursive: true, force: true });
  }

  const deadline = Date.now() + START_MS;
  while (!(await isHealthy(url + health))) {
    if (!running || Date.now() > deadline) {
      await stop();
      throw new Error(`${command} did not start:\n${log}`);
    }
    await sleep(100);
  }
  return { url, stop, log: () => log };
}
