import type { CodingAgent } from "../../clients/coding-agent.ts";
import { CODING_AGENTS } from "../../clients/index.ts";
import { KEY_VARIABLE } from "../../clients/launch/launcher.ts";
import type { RouteDescription } from "../../clients/launch/route-description.ts";
import { Fault } from "../../core/fault.ts";
import { chooseRoute } from "../choose-route.ts";
import { LOCAL_GATEWAY, rootOf, routesAt } from "../gateway/gateway-routes.ts";
import { proxyBypass } from "../gateway/proxy-bypass.ts";
import { routesWithoutKeys } from "../gateway/routes-without-keys.ts";
import { singleQuoted } from "../shell-words.ts";
import { type LaunchOptions, warnOfUnknownContext } from "./launch.ts";

/** An open gateway ignores the key, but clients refuse to start without one. */
const KEY = `"\${${KEY_VARIABLE}:-unused}"`;

const json = JSON.stringify;
const quoted = (word: string) => (/^[\w.:/=-]*$/.test(word) ? word : singleQuoted(word));

/** One command, so that its variables don't stay in a shell that may later start the gateway. */
async function shellCommand({ name, launcher }: CodingAgent, url: string, route: RouteDescription): Promise<string> {
  const { env, args } = await launcher.command({ url, route, args: [] });
  const variables = Object.entries({ ...proxyBypass(url, process.env), ...env }).map(
    ([variable, value]) => `${variable}=${quoted(value)}`,
  );
  const words = args.map((arg) => (arg.startsWith("-") ? ` \\\n  ${quoted(arg)}` : ` ${quoted(arg)}`));
  return [`${launcher.keyVariable}=${KEY}`, ...variables, name + words.join("")].join(" \\\n  ");
}

const sdk = (url: string, { name, context_window }: RouteDescription) => `export const model = ${json(name)};
export const contextWindow = ${context_window};

const apiKey = process.env.${KEY_VARIABLE} ?? "unused";

// For new OpenAI(openai).
export const openai = { baseURL: ${json(`${url}/v1`)}, apiKey };

// For new Anthropic(anthropic), which adds /v1 itself.
export const anthropic = { baseURL: ${json(url)}, apiKey };

// For the Vercel AI SDK's createOpenAI(vercel) and createAnthropic(vercel).
export const vercel = openai;`;

/** Prints the settings that point a client at a route: a POSIX shell command, or for `sdk` a JavaScript module. */
export async function setup(client: string, options: LaunchOptions): Promise<void> {
  const agent = CODING_AGENTS.find(({ name }) => name === client);
  if (!agent && client !== "sdk") {
    const names = CODING_AGENTS.map(({ name }) => name).join(", ");
    throw new Fault("invalid_config", `Unknown client ${json(client)}. Choose one of: ${names}, sdk.`);
  }
  if (options.hooks) return (await import("../hook/install-hooks.ts")).printHooks(agent, options);
  const url = rootOf(options.url ?? LOCAL_GATEWAY);
  const route = chooseRoute(await routesFor(url, options), options.route);
  console.log(agent ? await shellCommand(agent, url, route) : sdk(url, route));
  warnOfUnknownContext(route);
}

/** The config's routes, which need no running gateway. Where it lacks the route, the gateway at --url is asked. */
async function routesFor(url: string, options: LaunchOptions): Promise<ReadonlyMap<string, RouteDescription>> {
  const own = await routesWithoutKeys(options);
  const hasRoute = options.route === undefined ? own.size > 0 : own.has(options.route);
  return options.url && !hasRoute ? routesAt(url) : own;
}
