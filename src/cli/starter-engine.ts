import { parse } from "yaml";
import { parseConfig } from "../config/config.ts";
import { starterConfig } from "../config/starter.ts";
import { Fault } from "../core/fault.ts";
import { Engine, type EngineOptions } from "../engine/engine.ts";
import { providersFound } from "./commands/init.ts";
import { sourceOf } from "./open-engine.ts";

/** An engine for the config that `init` would write. `prefix` goes before the variables that its Fault suggests. */
export async function starterEngine(options: EngineOptions, prefix = ""): Promise<Engine> {
  const { text, note } = starterConfig(await providersFound(), "");
  if (!note) return new Engine(parseConfig(parse(text)), options, sourceOf(undefined));
  throw new Fault(
    "invalid_config",
    `Set a provider's API key, such as ${prefix}ANTHROPIC_API_KEY or ${prefix}OPENAI_API_KEY, or name your own models with conferee init.`,
  );
}
