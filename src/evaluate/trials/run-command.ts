import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Environment } from "../../core/environment.ts";
import { Fault, messageOf } from "../../core/fault.ts";
import { kill } from "../workspace/processes.ts";

/** What programs need in order to start. Provider keys are not among them. */
const INHERITED = ["PATH", "HOME", "LANG", "TMPDIR", "SYSTEMROOT", "PATHEXT", "TEMP"];
/** The shell's codes for a program that it could not run, or find. */
const NOT_RUN = [126, 127];
export const KEPT_CHARACTERS = 500;

export type RunCommandOptions = {
  readonly cwd: string;
  /** Variables besides the inherited ones. */
  readonly env?: Environment;
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
};

export const inheritedVariables = () => Object.fromEntries(INHERITED.map((name) => [name, process.env[name]]));

/** Ends a child that was started as the leader of a process group, and the rest of that group. */
export function endGroup(child: ChildProcess): void {
  if (!kill(-Number(child.pid))) child.kill("SIGKILL");
}

/** Gives `input` to a shell command. Resolves with why it failed, if it did. Throws a Fault if it could not be run. */
export async function runCommand(
  command: string,
  input: string,
  options: RunCommandOptions,
): Promise<string | undefined> {
  const { cwd, timeoutMs, signal } = options;
  signal.throwIfAborted();
  const env = { ...inheritedVariables(), ...options.env };
  const child = spawn(command, { shell: true, cwd, env, detached: process.platform !== "win32" });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      output = (output + text).slice(-KEPT_CHARACTERS);
    });
  }
  // A command need not read its input.
  child.stdin.on("error", () => {}).end(input);

  // What it left running would hold its output open.
  child.once("exit", () => endGroup(child));
  const late = AbortSignal.timeout(timeoutMs);
  try {
    const [code, killedBy] = await once(child, "close", { signal: AbortSignal.any([signal, late]) });
    if (NOT_RUN.includes(code)) throw new Error(output.trim());
    return code === 0 ? undefined : `The command ended with ${killedBy ?? `code ${code}`}. ${output}`.trim();
  } catch (error) {
    if (child.exitCode === null) endGroup(child);
    child.stdout.destroy();
    child.stderr.destroy();
    if (late.aborted) return `The command took more than ${timeoutMs / 1000} s.`;
    throw new Fault("invalid_request", `The command could not be run: ${messageOf(error)}`);
  }
}
