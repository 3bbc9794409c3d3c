// An agent starts its shells in process groups of their own, and a daemon leaves its parent. What they all keep is
// their environment, so a trial's processes are found by a variable in it.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

export const MARK_VARIABLE = "CONFEREE_TRIAL";

/** A process can start another between being found and being ended. */
const MOST_SWEEPS = 20;

function environmentOf(pid: string): string {
  try {
    return readFileSync(`/proc/${pid}/environ`, "latin1");
  } catch {
    return "";
  }
}

function processesWith(text: string): string[] {
  if (process.platform === "linux")
    return readdirSync("/proc").filter((name) => /^\d+$/.test(name) && environmentOf(name).includes(text));
  const { stdout } = spawnSync("ps", ["-axEww", "-o", "pid=,command="], { encoding: "utf8", maxBuffer: Infinity });
  return (stdout ?? "").split("\n").filter((line) => line.includes(text));
}

/** Ends a process, or with a negative id its group. Returns false if there is none. */
export function kill(id: number): boolean {
  try {
    return process.kill(id, "SIGKILL");
  } catch {
    return false;
  }
}

/** Ends every process that has inherited this mark. */
export function endMarkedProcesses(mark: string): void {
  for (let sweep = 0; sweep < MOST_SWEEPS; sweep++) {
    const found = processesWith(`${MARK_VARIABLE}=${mark}`);
    if (!found.length) return;
    for (const each of found) kill(Number.parseInt(each, 10));
  }
}
