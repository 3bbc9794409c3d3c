// Keeps the person's own status line above ours.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, openSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { JsonObject } from "../../core/json.ts";

/** How long to wait for the command when there is an earlier line to show, and when there is none. */
const [WAIT_MS, FIRST_WAIT_MS] = [50, 600];

const read = (file: string) => (existsSync(file) ? readFileSync(file, "utf8").trimEnd() : "");

/**
 * The latest output of the person's command. It is run only when Claude Code would have run it: when its input changes,
 * or at its own interval. Claude Code cancels our program each second, so a slow command goes on by itself.
 */
export async function ownLine(
  { command, refreshInterval }: JsonObject,
  input: string,
  folder: string,
): Promise<string> {
  if (typeof command !== "string") return "";
  const [inputFile, outputFile, earlierFile] = [join(folder, "input"), join(folder, "output"), join(folder, "earlier")];
  const latest = () => read(outputFile) || read(earlierFile);
  const state = input.replace(/"total_duration_ms": ?\d+/, "").trimEnd();
  const isFresh = () => Date.now() < statSync(inputFile).mtimeMs + Number(refreshInterval ?? Infinity) * 1000;
  if (read(inputFile) === state && isFresh()) return latest();

  const earlier = latest();
  writeFileSync(earlierFile, earlier);
  writeFileSync(inputFile, state);
  // An earlier run may still have the file open.
  rmSync(outputFile, { force: true });
  const child = spawn(command, { shell: true, detached: true, stdio: ["pipe", openSync(outputFile, "w"), "ignore"] });
  child.stdin?.on("error", () => {}).end(input);
  const ended = once(child, "exit").then(() => writeFileSync(earlierFile, ""));
  await Promise.race([ended, sleep(earlier ? WAIT_MS : FIRST_WAIT_MS, undefined, { ref: false })]);
  child.unref();
  return latest();
}
