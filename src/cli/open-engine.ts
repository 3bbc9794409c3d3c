import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { type Config, parseConfig } from "../config/config.ts";
import type { Skip } from "../config/values.ts";
import type { EngineOptions } from "../engine/engine.ts";
import { Engine } from "../engine/engine.ts";
import { homeWithoutFile } from "../store/home.ts";
import { type ConfigOption, configFile, USUAL_FILE } from "./config-option.ts";

/** Makes something of the config file, or of no config at all. */
export async function fromConfig<T>(given: ConfigOption, make: (config: Config) => T, skip?: Skip): Promise<T> {
  const file = configFile(given);
  if (!file) return make(parseConfig({}));
  const { withConfigFile } = await import("../config/file.ts");
  return withConfigFile(file, process.env, make, skip);
}

/** Tells one config's keys and content from another's, in a store that they share. */
export const sourceOf = (file: string | undefined) =>
  file ? { file: realpathSync(file) } : { home: homeWithoutFile(resolve(USUAL_FILE)) };

export const openEngine = (given: ConfigOption, options?: EngineOptions, skip?: Skip): Promise<Engine> =>
  fromConfig(given, (config) => new Engine(config, options, sourceOf(configFile(given))), skip);
