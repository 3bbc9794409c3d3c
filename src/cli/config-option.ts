import { existsSync } from "node:fs";
import { singleQuoted } from "./shell-words.ts";

export const USUAL_FILE = "conferee.yaml";

export type ConfigOption = { readonly config?: string };

/** The option again, for a command that we suggest. */
export const configFlag = ({ config }: ConfigOption): string => (config ? ` --config ${singleQuoted(config)}` : "");

/** `--config`, else the usual file if there is one. */
export const configFile = ({ config }: ConfigOption): string | undefined =>
  config ?? [USUAL_FILE, "conferee.yml"].find(existsSync);

/** Adds to a failure's message that no config was found, if none was. */
export const withConfigHint = (message: string, options: ConfigOption): string =>
  configFile(options) ? message : `${message} There is no ${USUAL_FILE} in this folder; name a config with --config.`;
