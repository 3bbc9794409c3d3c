import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { type Config, parseConfig } from "../config/config.ts";
import type { Skip } from "../config/values.ts";
import type { EngineOptions } from "../engine/engine.ts";
import { Engine } from "../engine/engine.ts";
import { homeWithoutFile } from "../store/home.ts";

export const USUAL_FILE = "conferee.yaml";

export type ConfigOption = { readonly config?: string };

/** The option again, for a command that we suggest. */
export const configFlag = ({ config }: ConfigOption): string =>
  config ? ` --config '${config.replaceAll("'", "'\\''")}'` : "";

/** `--config`, else the usual file if there is one. */
export const configFile = ({ config }: ConfigOption): string | undefined =>
  config ?? [USUAL_FILE, "conferee.yml"].find(existsSync);

/** Makes something of the config file, or of no config at all. */
export async function fromConfig<T>(given: ConfigOption, make: (config: Config) => T, skip?: Skip): Promise<T> {
  const file = configFile(given);
  if (!file) return make(parseConfig({}));
  const { withConfigFile } = await import("../config/file.ts");
  return withConfigFile(file, process.env, make, skip);
}

export function openEngine(given: ConfigOption, options?: EngineOptions, skip?: Skip): Promise<Engine> {
  const file = configFile(given);
  const source = () => (file ? { file: realpathSync(file) } : { home: homeWithoutFile(resolve(USUAL_FILE)) });
  return fromConfig(given, (config) => new Engine(config, options, source()), skip);
}
