// A coding agent does a task in a copy of its workspace.
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { CodingAgent } from "../../clients/coding-agent.ts";
import { answerIn } from "../../clients/launch/headless.ts";
import type { RouteDescription } from "../../clients/launch/route-description.ts";
import { startAgent } from "../../clients/launch/start-agent.ts";
import { describeRoute } from "../../config/describe-route.ts";
import type { Engine } from "../../engine/engine.ts";
import { ANYONE } from "../../keys/caller.ts";
import { startPrivateServer } from "../../server/private-server.ts";
import type { Scratch } from "../workspace/scratch.ts";
import type { EvalQuestion } from "./answers.ts";
import { endGroup, inheritedVariables, KEPT_CHARACTERS } from "./run-command.ts";

export type RunClientOptions = Pick<EvalQuestion, "model" | "prompt" | "masked" | "conversation" | "signal"> & {
  readonly cwd: string;
  readonly scratch: Scratch;
};

export type RunClientResult = {
  readonly code: number;
  readonly answer: string;
  /** The end of what it printed, for when it fails. */
  readonly lastWords: string;
};

function describe(engine: Engine, name: string): RouteDescription {
  const bare = () => ({ name, executor: name, executors: engine.executorsOf(name), advisors: [] });
  return describeRoute(engine.routes.get(name) ?? bare(), engine.catalog);
}

/**
 * Runs the agent with a throwaway home, on a gateway of its own whose key is worthless afterwards. Resolves once it
 * and all that it started have ended, which `signal` brings about at once, and its turns are in the ledger.
 */
export async function runClient(
  engine: Engine,
  agent: CodingAgent,
  options: RunClientOptions,
): Promise<RunClientResult> {
  const { model, prompt, masked, conversation, cwd, scratch, signal } = options;
  const { headless } = agent.launcher;
  const home = scratch.make("home");
  const env = { ...inheritedVariables(), HOME: home, USERPROFILE: home, ...scratch.env, ...headless.env };
  // Files, because a process that it leaves running would hold a pipe open.
  const [input, output, errors] = [
    join(scratch.folder, "in"),
    join(scratch.folder, "out"),
    join(scratch.folder, "err"),
  ];
  writeFileSync(input, prompt);
  const server = await startPrivateServer(engine, ANYONE, { conversation, masked, evaluation: true });
  const stdio = [openSync(input, "r"), openSync(output, "w"), openSync(errors, "w")];
  try {
    const { child, exited } = await startAgent(agent, {
      url: server.url,
      key: server.key,
      route: describe(engine, model),
      args: headless.args,
      cwd,
      env,
      stdio,
      scratch: scratch.folder,
      detached: process.platform !== "win32",
    });
    const end = () => endGroup(child);
    signal.addEventListener("abort", end);
    if (signal.aborted) end();
    const code = await exited.finally(() => signal.removeEventListener("abort", end));
    end();
    const [printed, complained] = [readFileSync(output, "utf8"), readFileSync(errors, "utf8")];
    const answer = answerIn(headless, printed);
    return { code, answer, lastWords: (answer || complained.trim() || printed.trim()).slice(-KEPT_CHARACTERS) };
  } finally {
    scratch.endProcesses();
    for (const descriptor of stdio) closeSync(descriptor);
    await server.close();
  }
}
