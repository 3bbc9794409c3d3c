import type { Engine } from "../engine/engine.ts";
import { type ConfigOption, openEngine } from "./open-engine.ts";

export type Options = ConfigOption & { readonly json?: boolean };

/** Runs a command that needs the engine for a moment. */
export async function withEngine(options: ConfigOption, use: (engine: Engine) => Promise<void>): Promise<void> {
  const engine = await openEngine(options, { onError: (error) => console.error(error) });
  await use(engine).finally(() => engine.close());
}

export const printResult = (options: Options, value: unknown, text: string): void =>
  console.log(options.json ? JSON.stringify(value, null, 2) : text);
