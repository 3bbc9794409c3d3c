import type { Skip } from "../config/values.ts";
import type { Engine } from "../engine/engine.ts";
import type { ConfigOption } from "./config-option.ts";
import { openEngine } from "./open-engine.ts";
import { exactly } from "./output/terminal.ts";

export type Options = ConfigOption & { readonly json?: boolean };

/** Runs a command that needs the engine for a moment. */
export async function withEngine<T>(
  options: ConfigOption,
  use: (engine: Engine) => Promise<T>,
  skip?: Skip,
): Promise<T> {
  const engine = await openEngine(options, { onError: (error) => console.error(error) }, skip);
  return use(engine).finally(() => engine.close());
}

const FOR_WORK = new Set<unknown>([
  "providers",
  "default_provider",
  "routes",
  "agents",
  "mcp_servers",
  "approvals",
  "keys",
]);

/** The same for a command that uses only the store, and so works in a shell that lacks the gateway's keys. */
export const withStore = <T>(options: ConfigOption, use: (engine: Engine) => Promise<T>): Promise<T> =>
  withEngine(options, use, ([section]) => FOR_WORK.has(section));

export const printJson = (value: unknown): void => console.log(exactly(value, 2));

export const printResult = (options: Options, value: unknown, text: string): void =>
  options.json ? printJson(value) : console.log(text);
