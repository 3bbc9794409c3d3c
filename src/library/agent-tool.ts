import * as z from "zod";
import { check } from "../core/check.ts";
import { mapLongIntegers } from "../core/exact-json.ts";
import { invalid, messageOf } from "../core/fault.ts";
import type { RunContext, ServerTool } from "../core/server-tool.ts";
import { RISKS, type Risk } from "../runs/tools/risk.ts";
import { bounded, timeoutSchema } from "../tools/bounded.ts";
import { outputOf } from "./tool-output.ts";

/** `signal` is aborted when the call times out or its run is cancelled. */
export type ToolContext = RunContext & { readonly signal: AbortSignal };

export type AgentTool<Input = never> = {
  readonly description: string;
  readonly input: z.ZodType;
  /**
   * The agent's `risk` globs can raise this, and never lower it. Without it, the tool has the risk of the globs that
   * match it; with neither, `low` if it is read-only, else `high`.
   */
  readonly risk?: Risk;
  readonly readOnly?: boolean;
  /** It is safe to run again if a crash leaves its outcome unknown. */
  readonly idempotent?: boolean;
  /** Default: 300. */
  readonly timeoutS?: number;
  /** A string goes to the model as it is, another value as JSON, and a thrown error as an error result. */
  run(input: Input, context: ToolContext): unknown;
};

/** Types `run`'s input from the schema. */
export const tool = <Schema extends z.ZodType>(
  definition: AgentTool<z.output<Schema>> & { readonly input: Schema },
): AgentTool => definition;

export const aFunction = z.custom((value) => typeof value === "function", "expected a function");

/** Strict, since a misspelt `risk` must not pass for none. */
const toolSchema = z.strictObject({
  description: z.string(),
  input: z.instanceof(z.ZodType, { error: "expected a zod 4 schema" }),
  risk: z.enum(RISKS).optional(),
  readOnly: z.boolean().default(false),
  idempotent: z.boolean().default(false),
  timeoutS: timeoutSchema,
  run: aFunction,
});

/** Throws a Fault for a tool that no model could be offered. */
export function serverToolOf(name: string, definition: AgentTool): ServerTool {
  const path = `tools.${name}`;
  if (!/^[\w-]+$/.test(name)) throw invalid(path, "a tool's name has only letters, digits, _ and -");
  const { description, input, readOnly, idempotent, timeoutS } = check(toolSchema, definition, path);
  const { $schema: _, ...schema } = z.toJSONSchema(input, { io: "input", unrepresentable: "any" });
  if (schema.type !== "object") throw invalid(`${path}.input`, "expected a z.object()");
  return {
    name,
    description,
    schema,
    readOnly,
    idempotent,
    check: (given) => problemWith(input, withBigInts(given)),
    call: (given, outer, run) =>
      bounded(
        (signal) =>
          outputOf(() =>
            definition.run(input.parse(withBigInts(given)) as never, { ...structuredClone(run as RunContext), signal }),
          ),
        timeoutS,
        outer,
      ),
  };
}

/** An integer too long for a number reaches the schema as a `bigint`, which `z.number()` refuses and never rounds. */
const withBigInts = (given: unknown) => mapLongIntegers(given, BigInt);

/** A schema can hold the program's own code, which can throw. */
function problemWith(input: z.ZodType, given: unknown): string | undefined {
  try {
    const { error } = input.safeParse(given);
    return error && z.prettifyError(error);
  } catch (error) {
    return messageOf(error);
  }
}
