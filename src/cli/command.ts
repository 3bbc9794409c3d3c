import type { Engine } from "../engine/engine.ts";
import { type ConfigOption, openEngine } from "./open-engine.ts";
import { exactly } from "./terminal.ts";

export type Options = ConfigOption & { readonly json?: boolean };

/** Runs a command that needs the engine for a moment. */
export async function withEngine<T>(options: ConfigOption, use: (engine: Engine) => Promise<T>): Promise<T> {
  const engine = await openEngine(options, { onError: (error) => console.error(error) });
  return use(engine).finally(() => engine.close());
}

export const printJson = (value: unknown): void => console.log(exactly(value, 2));

export const printResult = (options: Options, value: unknown, text: string): void =>
  options.json ? printJson(value) : console.log(text);
