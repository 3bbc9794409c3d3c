import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** The ids of the running processes whose `cmdline` or `environ` holds this text. */
export const processesWith = (file, text) =>
  readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name) && read(`/proc/${name}/${file}`).includes(text))
    .map(Number);

/** Kills whatever runs with this throwaway home, and resolves once nothing is left that could write to it. */
export async function endProcessesAt(home) {
  for (;;) {
    const left = processesWith("environ", `HOME=${home}\0`);
    if (!left.length) return;
    for (const pid of left) kill(pid);
    await sleep(20);
  }
}

// Either can meet a process that ended after it was listed.

function read(path) {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

function kill(pid) {
  try {
    process.kill(pid, "SIGKILL");
  } catch {}
}
