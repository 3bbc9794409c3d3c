// Which config a hook runs on. This much is loaded at every event.
import { readFileSync } from "node:fs";
import type { CheckpointSettings } from "../../advisor/checkpoints/index.ts";
import { starterConfig } from "../../config/starter.ts";
import { writtenCheckpoints } from "../../hook/written-checkpoints.ts";
import { type ConfigOption, configFile } from "../config-option.ts";

/** `starter` is for the route that `init` would write, whatever config the agent's folder holds. */
export type HookOptions = ConfigOption & { readonly route?: string; readonly starter?: boolean };

export const hookConfigFile = (options: HookOptions): string | undefined =>
  options.starter ? undefined : configFile(options);

/** Undefined if only the full check can tell. */
export function quickCheckpoints(options: HookOptions): CheckpointSettings | undefined {
  const file = hookConfigFile(options);
  try {
    return writtenCheckpoints(file ? readFileSync(file, "utf8") : starterConfig([], "").text, options.route);
  } catch {
    return undefined;
  }
}
