import { parse } from "yaml";
import { parseConfig } from "../config/config.ts";
import { starterConfig } from "../config/starter.ts";
import { isSet } from "../core/environment.ts";
import { Fault } from "../core/fault.ts";
import { Engine, type EngineOptions } from "../engine/engine.ts";
import { presetNamed } from "../models/presets.ts";
import { providersFound } from "./commands/init.ts";
import { sourceOf } from "./open-engine.ts";

/** An engine for the config that `init` would write. A provider whose variable is set with `prefix` goes before any other. */
export async function starterEngine(options: EngineOptions, prefix = ""): Promise<Engine> {
  const found = await providersFound();
  const prefixed = found.filter((name) =>
    presetNamed(name)?.variables.some((each) => isSet(process.env[prefix + each])),
  );
  const { text, note } = starterConfig(prefix && prefixed.length ? prefixed : found, "");
  if (!note) return new Engine(parseConfig(parse(text)), options, sourceOf(undefined));
  throw new Fault(
    "invalid_config",
    `Set a provider's API key, such as ${prefix}ANTHROPIC_API_KEY or ${prefix}OPENAI_API_KEY, or name your own models with conferee init.`,
  );
}
