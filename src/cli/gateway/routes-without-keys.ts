import type { RouteDescription } from "../../clients/launch/route-description.ts";
import { type Config, type RouteConfig, schemaAt } from "../../config/config.ts";
import { describeRoute } from "../../config/describe-route.ts";
import { resolveRoutes } from "../../config/routes.ts";
import type { Skip } from "../../config/values.ts";
import { isSwitchedOn } from "../../models/preset.ts";
import { PRESETS, presetNamed } from "../../models/presets.ts";
import { Catalog, providerWantedBy } from "../../providers/catalog.ts";
import { demoProvider } from "../../providers/demo.ts";
import type { ConfigOption } from "../config-option.ts";
import { fromConfig } from "../open-engine.ts";

const READ =
  /^(default_provider|models( .*)?|routes( \S+( executor| fallbacks| split.*)?)?|providers( \S+( preset| profile.*)?)?)$/;
/** An unknown field is read, so that it is refused. */
const skip: Skip = (path) => schemaAt(path) !== undefined && !READ.test(path.join(" "));

/** The routes' executors, to be described and never called. A client's shell seldom has the gateway's variables. */
export const routesWithoutKeys = (options: ConfigOption): Promise<ReadonlyMap<string, RouteDescription>> =>
  fromConfig(options, describeRoutes, skip);

function describeRoutes(config: Config): Map<string, RouteDescription> {
  const catalog = catalogWithoutKeys(config);
  return new Map([...resolveRoutes(config, catalog)].map(([name, route]) => [name, describeRoute(route, catalog)]));
}

const modelsOf = ({ executor, fallbacks, split = {}, advisors, subagents, safeguards }: RouteConfig): string[] =>
  [executor, fallbacks, Object.keys(split), subagents, safeguards?.judge]
    .concat(advisors.flatMap(({ model, fallbacks }) => [model ?? undefined, fallbacks ?? []]))
    .flatMap((names) => names ?? []);

/** The providers that the gateway may have, with what each says of its models and no way to reach them. */
export function catalogWithoutKeys({ providers, models, routes, default_provider }: Config): Catalog {
  const wanted = Object.values(routes)
    .flatMap(modelsOf)
    .filter((model) => model.includes("/") || !default_provider)
    .map(providerWantedBy);
  const builtIn = Object.entries(PRESETS)
    .filter(([name, preset]) => wanted.includes(name) || isSwitchedOn(preset, process.env))
    .map(([name]) => name);
  const described = [...builtIn, ...Object.keys(providers)].map((name) => {
    const preset = presetNamed(providers[name]?.preset ?? name);
    const profile = { ...preset?.profile, ...providers[name]?.profile };
    return { ...demoProvider, name, prices: preset?.prices, profile };
  });
  return new Catalog({
    providers: [demoProvider, ...described],
    models,
    defaultProvider: default_provider,
    routes: [],
  });
}
