import type { Config } from "../engine/config.ts";
import type { Skip } from "../engine/config-values.ts";
import { Gateway } from "../engine/gateway.ts";
import type { Route } from "../engine/routes.ts";
import { type Environment, presetNamed } from "../models/presets.ts";
import { providerWantedBy } from "../providers/catalog.ts";
import { type ConfigOption, fromConfig } from "./open-engine.ts";

const UNREAD =
  /^(database_url|agents|mcp_servers|approvals|providers \S+ (api_key|headers)|routes \S+ (advisors|checkpoints))$/;
const skip: Skip = (path) => UNREAD.test(path.join(" "));

/** The routes' executors, to be described and never called. A client's shell seldom has the gateway's keys. */
export async function routesWithoutKeys(options: ConfigOption): Promise<ReadonlyMap<string, Route>> {
  const gateway = await fromConfig(options, (config) => new Gateway(config, { env: standIns(config) }), skip);
  await gateway.close();
  return gateway.routes;
}

/** This shell's variables, and a stand-in for each missing one that would switch an executor's provider on. */
function standIns({ routes, default_provider }: Config): Environment {
  const variables = Object.values(routes)
    .flatMap(({ executor, fallbacks }) => [executor, ...fallbacks])
    .filter((model) => model.includes("/") || !default_provider)
    .map((model) => presetNamed(providerWantedBy(model) ?? ""))
    .flatMap((preset) => [preset?.variables[0] ?? [], preset?.needs ?? []].flat());
  return { ...process.env, ...Object.fromEntries(variables.map((name) => [name, process.env[name] || "unused"])) };
}
