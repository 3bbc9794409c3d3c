import type { Config } from "../../config/config.ts";
import { firstAdvisorOf, type Route } from "../../config/routes.ts";
import type { Skip } from "../../config/values.ts";
import { isSet } from "../../core/environment.ts";
import { Fault } from "../../core/fault.ts";
import { Engine } from "../../engine/engine.ts";
import { chooseRoute } from "../choose-route.ts";
import { fromConfig, sourceOf } from "../open-engine.ts";
import { starterEngine } from "../starter-engine.ts";
import { type HookOptions, hookConfigFile } from "./hook-config.ts";

const skip: Skip = ([section]) => section === "agents" || section === "approvals" || section === "keys";

/** An agent would take a provider's usual variable for its own login, so a hook also reads each with our prefix. */
export function adoptPrefixedVariables(env: NodeJS.ProcessEnv): void {
  for (const [name, value] of Object.entries(env)) {
    const [, usual] = /^CONFEREE_(\w+_(?:API_KEY|BASE_URL))$/.exec(name) ?? [];
    if (!usual || !isSet(value)) continue;
    env[usual] = value;
    // The agent may be pointed at somebody else's server, which must not get the advisor's key.
    const address = usual.replace(/API_KEY$/, "BASE_URL");
    if (!env[`CONFEREE_${address}`]) delete env[address];
  }
}

/** The agent's own model does the work, so only the advisors need a provider. */
function withAdvisorsOnly(config: Config, wanted: string | undefined): Config {
  const [name, route] = chooseRoute(new Map(Object.entries(config.routes).map((entry) => [entry[0], entry])), wanted);
  if (route.split) throw new Fault("invalid_config", `The route ${name} is a split. Give --route one of its arms.`);
  const { advisors, checkpoints, budget } = route;
  const executor = advisors.every(({ model }) => model) ? (advisors[0]?.model ?? route.executor) : route.executor;
  return { ...config, routes: { [name]: { executor, advisors, checkpoints, budget, fallbacks: [], guidance: false } } };
}

/** Runs `use` with an engine for one route's advisor. Throws a Fault if it can't be asked. */
export async function withHookEngine<T>(
  options: HookOptions,
  use: (engine: Engine, route: Route) => Promise<T>,
): Promise<T> {
  adoptPrefixedVariables(process.env);
  const config = hookConfigFile(options);
  const open = (parsed: Config) => new Engine(withAdvisorsOnly(parsed, options.route), {}, sourceOf(config));
  const engine = await (config ? fromConfig({ config }, open, skip) : starterEngine({}, "CONFEREE_"));
  try {
    const route = chooseRoute(engine.routes, options.route);
    firstAdvisorOf(route);
    return await use(engine, route);
  } finally {
    await engine.close();
  }
}
