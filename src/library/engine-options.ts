import * as z from "zod";
import { anObject } from "../core/check.ts";
import type { EngineOptions } from "../engine/engine.ts";
import { aFunction } from "./agent-tool.ts";

/** Strict, since a misspelt `redact` would send the advisor what it was meant to mask. */
export const engineOptionsSchema = z.strictObject({
  env: anObject.optional(),
  onTurn: aFunction.nullish(),
  onError: aFunction.nullish(),
  redact: aFunction.nullish(),
} satisfies Record<keyof EngineOptions, z.ZodType>);
