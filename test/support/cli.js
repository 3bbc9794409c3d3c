import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";
import { scratchFolder } from "./gateway.js";

export const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

export const until = (probe) => vi.waitUntil(probe, { timeout: 15_000, interval: 10 });

/** A scratch folder that is also the home, with `config` (text, or an object) as its conferee.yaml. */
export function workspace(config, variables) {
  const folder = scratchFolder();
  if (config)
    writeFileSync(join(folder, "conferee.yaml"), typeof config === "string" ? config : JSON.stringify(config));
  const env = { PATH: process.env.PATH, HOME: folder, ...variables };

  function launch(program, args) {
    const child = spawn(program, args, { cwd: folder, env });
    const running = { child, out: "", err: "" };
    child.stdout.on("data", (data) => (running.out += data));
    child.stderr.on("data", (data) => (running.err += data));
    running.exited = once(child, "close").then(([code]) => ({ code, out: running.out, err: running.err }));
    onTestFinished(() => child.kill("SIGKILL") && running.exited);
    return running;
  }

  const start = (...args) => launch(process.execPath, [CLI, ...args]);
  return {
    folder,
    launch,
    start,
    run: (...args) => start(...args).exited,
    async serve() {
      const running = start("serve", "--port", "0");
      await until(() => running.out.includes("curl") || running.err);
      return Object.assign(running, { url: /http:\S+/.exec(running.out)?.[0] });
    },
  };
}
