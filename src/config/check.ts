import type { Environment } from "../core/environment.ts";
import { Catalog } from "../providers/catalog.ts";
import { configureProviders } from "../providers/configure.ts";
import type { Network } from "../providers/transport/network.ts";
import type { AgentDefinition } from "../runs/agent.ts";
import { type Config, ConfigFault } from "./config.ts";
import { atPath, checkServers, type OwnCheckpoints, type Route, resolveRoutes } from "./routes.ts";

export type CheckOptions = {
  readonly env: Environment;
  /** What the providers will send through. The check sends nothing. */
  readonly network: Network;
  /** A program's own agents, in place of the config's. */
  readonly agents?: readonly AgentDefinition[];
  /** A program's own checkpoints, which add to the routes'. */
  readonly checkpoints?: OwnCheckpoints;
};

export type CheckResult = { readonly catalog: Catalog; readonly routes: ReadonlyMap<string, Route> };

type AgentModels = Pick<AgentDefinition, "name" | "model" | "planner" | "reviewer">;

/** Checks all that the schema can't, and opens nothing. Throws a `ConfigFault` at the first mistake. */
export function checkConfig(config: Config, options: CheckOptions): CheckResult {
  const catalog = catalogOf(config, options);
  const checked = { catalog, routes: resolveRoutes(config, catalog, options.checkpoints) };
  for (const agent of options.agents ?? []) checkAgentModels(agent, checked);
  for (const [name, agent] of options.agents ? [] : Object.entries(config.agents)) {
    checkServers(agent.mcp_servers, config, ["agents", name]);
    checkAgentModels({ ...agent, name }, checked);
  }
  return checked;
}

function checkAgentModels(agent: AgentModels, { catalog, routes }: CheckResult): void {
  for (const role of ["model", "planner", "reviewer"] as const) {
    const model = agent[role];
    if (model && !routes.has(model)) atPath(["agents", agent.name, role], () => catalog.get(model));
  }
}

function catalogOf({ providers, models, routes, default_provider }: Config, { env, network }: CheckOptions): Catalog {
  const configured = atPath([], () => configureProviders(providers, env, network));
  const catalog = new Catalog({
    providers: configured,
    models,
    defaultProvider: default_provider,
    routes: Object.keys(routes),
  });
  if (default_provider && !catalog.providers.has(default_provider)) {
    throw new ConfigFault(
      ["default_provider"],
      `no such provider; these are on: ${[...catalog.providers.keys()].join(", ")}`,
    );
  }
  return catalog;
}
