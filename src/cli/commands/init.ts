import { existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseConfig } from "../../config/config.ts";
import { configJsonSchema } from "../../config/json-schema.ts";
import { starterConfig } from "../../config/starter.ts";
import { Fault } from "../../core/fault.ts";
import { reasonOf } from "../../core/system-error.ts";
import { Engine } from "../../engine/engine.ts";
import { IN_MEMORY } from "../../store/sqlite.ts";
import { type ConfigOption, configFile, configFlag, USUAL_FILE } from "../config-option.ts";

const SCHEMA_FILE = "conferee.schema.json";

const schemaText = () => JSON.stringify(configJsonSchema(), null, 2);

export const schema = (): void => console.log(schemaText());

/** Writes a first config, and its schema beside it. A file that exists is left as it is. */
export async function init(options: ConfigOption): Promise<void> {
  const file = configFile(options) ?? USUAL_FILE;
  const { route, executor, advisor, note, text } = starterConfig(await providersFound(), SCHEMA_FILE);
  create(file, text);
  const schemaFile = join(dirname(file), SCHEMA_FILE);
  if (!existsSync(schemaFile)) create(schemaFile, `${schemaText()}\n`);
  const flag = configFlag(options);
  console.log(`Wrote ${file}. Its route ${route} is ${executor}, advised by ${advisor}.${note ? `\n${note}` : ""}

Next:
  conferee doctor${flag}
  conferee ask${flag} "How do I speed up a slow query?"
  conferee serve${flag}`);
}

export async function providersFound(): Promise<string[]> {
  const engine = new Engine(parseConfig({ data_dir: IN_MEMORY }));
  await engine.close();
  return [...engine.catalog.providers.keys()].filter((name) => name !== "demo");
}

function create(file: string, text: string): void {
  try {
    writeFileSync(file, text, { flag: "wx" });
  } catch (error) {
    const exists = (error as NodeJS.ErrnoException).code === "EEXIST";
    const why = exists ? "it exists already. Move it away, or name another with --config." : reasonOf(error);
    throw new Fault("invalid_config", `Can't write ${file}: ${why}`);
  }
}
