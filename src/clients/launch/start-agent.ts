import type { ChildProcess, SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import spawn from "cross-spawn";
import which from "which";
import { Fault } from "../../core/fault.ts";
import { reasonOf } from "../../core/system-error.ts";
import type { CodingAgent } from "../coding-agent.ts";
import { type AgentCommand, type CommandOptions, KEY_VARIABLE, type LaunchSession } from "./launcher.ts";

export type SpawnAgentOptions = Pick<SpawnOptions, "stdio" | "detached"> & {
  readonly cwd: string;
  /** All that the agent inherits. Its program is looked for on this `PATH`. */
  readonly env: NodeJS.ProcessEnv;
  /** Where the files of its launch are kept while it runs. Default: the system's temporary folder. */
  readonly scratch?: string;
};

export type StartAgentOptions = Omit<CommandOptions, "session"> & SpawnAgentOptions & { readonly key: string };

export type RunningAgent = {
  readonly child: ChildProcess;
  /** Its exit code, or 128 and the number of the signal that ended it, as a shell gives it. */
  readonly exited: Promise<number>;
};

/** The path of an agent's program. Throws a Fault that says how to install it. */
export function findAgent({ name, title, launcher }: CodingAgent, env: NodeJS.ProcessEnv): string {
  const program = env.PATH && which.sync(name, { path: env.PATH, nothrow: true });
  if (program) return program;
  throw new Fault("invalid_config", `${title} is not on the PATH; install it with: npm install -g ${launcher.package}`);
}

/** Starts an agent on a route, and resolves once it runs. Throws a Fault if it can't be started. */
export function startAgent(agent: CodingAgent, options: StartAgentOptions): Promise<RunningAgent> {
  const { url, route, args, key } = options;
  return spawnAgent(agent, options, async (session) => {
    const command = await agent.launcher.command({ url, route, args, session });
    return { args: command.args, env: { ...command.env, [KEY_VARIABLE]: key, [agent.launcher.keyVariable]: key } };
  });
}

/** The same with any variables and arguments. */
export async function spawnAgent(
  agent: CodingAgent,
  { cwd, env, stdio, detached, scratch = tmpdir() }: SpawnAgentOptions,
  commandFor: (session: LaunchSession) => AgentCommand | Promise<AgentCommand>,
): Promise<RunningAgent> {
  const program = findAgent(agent, env);
  const folder = mkdtempSync(join(scratch, "conferee-"));
  // A status line can outlive its agent by a moment, and write here. `rmSync` would not look for new files again.
  const tidy = () => rm(folder, { recursive: true, force: true, maxRetries: 3 });
  try {
    const command = await commandFor({ program, cwd, env, folder });
    const child = spawn(program, command.args, { cwd, stdio, detached, env: { ...env, ...command.env } });
    await once(child, "spawn").catch((error) => {
      throw new Fault("invalid_config", `Can't start ${program}: ${reasonOf(error)}`);
    });
    const exited = once(child, "exit").then(
      ([code, signal]) => code ?? 128 + constants.signals[signal as NodeJS.Signals],
    );
    return { child, exited: exited.finally(tidy) };
  } catch (error) {
    await tidy();
    throw error;
  }
}
