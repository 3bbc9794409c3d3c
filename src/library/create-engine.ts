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
  options: EngineOptions,
  own: Pick<CheckOptions, "agents" | "checkpoints">,
): Engine {
  check(optionsSchema, options, "options");
  return new Engine(config, options, own);
}
