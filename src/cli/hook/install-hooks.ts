// Gives an agent our hook: for good, or for one run.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import shellQuote from "shell-quote";
import type { CodingAgent } from "../../clients/coding-agent.ts";
import { type AgentHooks, hookSettings } from "../../clients/hooks.ts";
import { type RunningAgent, spawnAgent } from "../../clients/launch/start-agent.ts";
import { starterConfig } from "../../config/starter.ts";
import { Fault } from "../../core/fault.ts";
import { printable } from "../../core/printable.ts";
import { chooseRoute } from "../choose-route.ts";
import { configFile } from "../config-option.ts";
import { routesWithoutKeys } from "../gateway/routes-without-keys.ts";
import type { HookOptions } from "./hook-config.ts";
import { withHookEngine } from "./hook-engine.ts";

export type InstallHooksOptions = HookOptions & { readonly url?: string };

function hooksOf(agent: CodingAgent | undefined, { url }: InstallHooksOptions): AgentHooks {
  if (url) throw new Fault("invalid_config", "Hooks use no gateway, so --hooks doesn't go with --url.");
  if (agent?.hooks) return agent.hooks;
  throw new Fault("invalid_config", "--hooks is for claude and codex.");
}

/** It names its config in full. A hook runs in any project, and must not obey a config that a repository brings. */
function hookCommand(options: HookOptions, route: string | undefined): string {
  const file = configFile(options);
  const main = fileURLToPath(new URL("../main.js", import.meta.url));
  const config = file ? ["--config", resolve(file)] : ["--starter"];
  return shellQuote.quote([process.execPath, main, "hook", ...config, ...(route ? ["--route", route] : [])]);
}

const tell = (line: string | undefined) => line && console.error(printable(line));

const keyAdvice = ({ title }: CodingAgent, variable: string) =>
  `${title} may use ${variable} in place of your subscription. To keep a key for the advisor alone, name it CONFEREE_${variable}.`;

/** Throws a Fault for a route that the hook wouldn't find. With no config there is only one, which needs no name. */
async function routeToName(options: HookOptions): Promise<string | undefined> {
  if (configFile(options)) return chooseRoute(await routesWithoutKeys(options), options.route).name;
  const { route } = starterConfig([], "");
  return options.route && chooseRoute(new Map([[route, route]]), options.route);
}

/** Prints the JSON on standard output, and what to do with it on standard error. */
export async function printHooks(agent: CodingAgent | undefined, options: InstallHooksOptions): Promise<void> {
  const hooks = hooksOf(agent, options);
  const route = await routeToName(options);
  console.log(JSON.stringify({ hooks: hookSettings(hooks, hookCommand(options, route), true) }, null, 2));
  tell(`Add this to ${hooks.file}, and start ${agent?.title} with the advisor's API key in its environment.`);
  tell(agent && hooks.loginVariable && keyAdvice(agent, hooks.loginVariable));
  tell(hooks.caution);
}

/** Checks that the advisor can be asked, and returns what starts the agent. Its login, model and traffic stay its own. */
export async function prepareWithHooks(
  agent: CodingAgent,
  args: readonly string[],
  options: InstallHooksOptions,
): Promise<() => Promise<RunningAgent>> {
  const hooks = hooksOf(agent, options);
  // Opening the engine sets variables that are for the advisor alone.
  const env = { ...process.env };
  const { name, advisors, executor, checks } = await withHookEngine(options, async (_engine, route) => route);
  const when = checks.length
    ? `at the checkpoints of ${name}`
    : `when you write @advisor, since ${name} has no checkpoints`;
  tell(`conferee: ${advisors[0]?.model ?? executor} advises ${when}. ${agent.title} keeps its own login and model.`);
  tell(hooks.loginVariable && env[hooks.loginVariable] && keyAdvice(agent, hooks.loginVariable));
  tell(hooks.caution);
  const settings = hookSettings(
    hooks,
    hookCommand(options, name),
    checks.some(({ moment }) => moment === "before_calls"),
  );
  return () =>
    spawnAgent(agent, { cwd: process.cwd(), env, stdio: "inherit" }, ({ folder }) => ({
      env: {},
      args: hooks.command(settings, args, folder),
    }));
}
