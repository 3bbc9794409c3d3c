import type { CodingAgent } from "../../clients/coding-agent.ts";
import { CODING_AGENTS } from "../../clients/index.ts";
import { pairOf, type RouteDescription } from "../../clients/launch/route-description.ts";
import { findAgent, type RunningAgent, startAgent } from "../../clients/launch/start-agent.ts";
import { chooseRoute } from "../choose-route.ts";
import { clientKey, LOCAL_GATEWAY, rootOf, routesAt } from "../gateway/gateway-routes.ts";
import { proxyBypass } from "../gateway/proxy-bypass.ts";
import { loadQuickly } from "../load-quickly.ts";
import { printable } from "../output/terminal.ts";

export type LaunchOptions = {
  readonly config?: string;
  readonly route?: string;
  readonly url?: string;
  readonly hooks?: boolean;
};

/** A gateway for an agent to use. `origin` tells the person where the route comes from. */
export type AgentGateway = {
  readonly url: string;
  readonly key: string;
  readonly route: RouteDescription;
  readonly origin: string;
  close?(): Promise<void>;
};

const PASSED_ON = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** Runs an agent on a route or with our hooks, and exits with its code. */
export async function launch(name: string, args: readonly string[], options: LaunchOptions): Promise<never> {
  const agent = CODING_AGENTS.find((each) => each.name === name) as CodingAgent;
  const program = findAgent(agent, process.env);
  if (options.hooks) {
    const { prepareWithHooks } = await import("../hook/install-hooks.ts");
    process.exit(await runToEnd(await prepareWithHooks(agent, args, options)));
  }
  agent.launcher.prepare?.({ program, cwd: process.cwd(), env: process.env });
  const gateway = await gatewayFor(options);
  const { url, key, route, origin } = gateway;
  console.error(printable(`conferee: ${route.name} is ${pairOf(route)} (${origin}).`));
  warnOfUnknownContext(route);
  const env = { ...process.env, ...proxyBypass(url, process.env) };
  const start = () => startAgent(agent, { url, key, route, args, cwd: process.cwd(), env, stdio: "inherit" });
  process.exit(await runToEnd(start).finally(gateway.close));
}

/** Passes signals on to the agent, and resolves with its exit code. */
async function runToEnd(start: () => Promise<RunningAgent>): Promise<number> {
  const starting = start();
  const passOn = (signal: NodeJS.Signals) => starting.then(({ child }) => child.kill(signal)).catch(() => {});
  for (const signal of PASSED_ON) process.on(signal, passOn);
  return (await starting).exited.finally(() => {
    for (const signal of PASSED_ON) process.off(signal, passOn);
  });
}

export function warnOfUnknownContext({ context_window, executor }: RouteDescription): void {
  if (context_window) return;
  const fix = `Set models.${executor}.context_window.`;
  console.error(printable(`The context size of ${executor} is unknown, so the client will guess. ${fix}`));
}

async function gatewayFor(options: LaunchOptions): Promise<AgentGateway> {
  const url = rootOf(options.url ?? LOCAL_GATEWAY);
  const running = (routes: ReadonlyMap<string, RouteDescription>) => ({
    url,
    key: clientKey(),
    route: chooseRoute(routes, options.route),
    origin: `on the gateway at ${url}`,
  });
  if (options.url) return running(await routesAt(url));
  // The local gateway may be serving another config than the one that is asked for.
  const local = options.config ? undefined : await routesAt(url).catch(() => undefined);
  if (local?.size && (options.route === undefined || local.has(options.route))) return running(local);
  const own = await loadQuickly<typeof import("../gateway/own-gateway.ts")>("./gateway/own-gateway.js");
  return own.serveOwnGateway(options);
}
