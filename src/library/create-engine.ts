import * as z from "zod";
import type { CheckOptions } from "../config/check.ts";
import type { Config } from "../config/config.ts";
import { anObject, check } from "../core/check.ts";
import { Engine, type EngineOptions } from "../engine/engine.ts";
import { aFunction } from "./agent-tool.ts";

/** Strict, since a misspelt `redact` would send the advisor what it was meant to mask. */
const optionsSchema = z.strictObject({
  env: anObject.optional(),
  onTurn: aFunction.nullish(),
  onError: aFunction.nullish(),
  redact: aFunction.nullish(),
} satisfies Record<keyof EngineOptions, z.ZodType>);

/** An engine with a program's own options, agents and checkpoints. Throws a Fault for a mistaken option. */
export function createEngine(
  config: Config,
  given: EngineOptions,
  own: Pick<CheckOptions, "agents" | "checkpoints">,
): Engine {
  check(optionsSchema, given, "options");
  const { onTurn, ...options } = given;
  const engine = new Engine(config, options, own);
  // The callback may be async, and a rejection that nothing handles would end the program.
  if (onTurn) engine.observe((turn) => Promise.resolve(onTurn(turn)).catch((error) => engine.report(error)));
  return engine;
}
