import { existsSync } from "node:fs";
import { parseConfig } from "../engine/config.ts";
import { Engine } from "../engine/engine.ts";
import type { EngineOptions } from "../engine/gateway.ts";

export const USUAL_FILE = "conferee.yaml";

export type ConfigOption = { readonly config?: string };

/** The option again, for a command that we suggest. */
export const configFlag = ({ config }: ConfigOption): string =>
  config ? ` --config '${config.replaceAll("'", "'\\''")}'` : "";

/** `--config`, else the usual file if there is one. */
export const configFile = ({ config }: ConfigOption): string | undefined =>
  config ?? (existsSync(USUAL_FILE) ? USUAL_FILE : undefined);

/** The engine for the config file, or for no config at all. */
export async function openEngine(given: ConfigOption, options?: EngineOptions): Promise<Engine> {
  const file = configFile(given);
  if (!file) return new Engine(parseConfig({}), options);
  const { withConfigFile } = await import("../engine/config-file.ts");
  return withConfigFile(file, process.env, (parsed) => new Engine(parsed, options));
}
