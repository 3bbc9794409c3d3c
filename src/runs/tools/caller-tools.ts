// Tools that the program which started a run carries out itself. The run hands each call over, and waits.
import * as z from "zod";
import { anObject, orAbsent } from "../../core/check.ts";
import { stringifyExact } from "../../core/exact-json.ts";
import { invalid } from "../../core/fault.ts";
import type { JsonObject } from "../../core/json.ts";
import type { ServerTool } from "../../core/server-tool.ts";
import { timeoutSchema } from "../../tools/bounded.ts";
import { problemWithSchema, untrustedCheckerFor } from "../../tools/untrusted-schema.ts";
import { PLAN_TOOL } from "../roles/prompts.ts";
import { RISKS, type Risk } from "./risk.ts";

const MAX_TOOLS = 128;
const MAX_KILOBYTES = 256;

/** Strict, since a misspelt `risk` must not pass for none. */
const definitionSchema = z.strictObject({
  name: z.string().regex(/^[\w-]{1,64}$/, "a tool's name is 1 to 64 letters, digits, _ and -"),
  description: z.string(),
  input_schema: anObject.refine(({ type }) => type === "object", 'expected a JSON Schema whose type is "object"'),
  risk: orAbsent(z.enum(RISKS).optional()),
  read_only: orAbsent(z.boolean().default(false)),
  /** How long to wait for a result. */
  timeout_s: orAbsent(timeoutSchema),
});
export type CallerToolDefinition = z.output<typeof definitionSchema>;

export const callerToolsSchema = z
  .array(definitionSchema)
  .max(MAX_TOOLS)
  .refine(
    (tools) => Buffer.byteLength(stringifyExact(tools)) <= MAX_KILOBYTES * 1024,
    `the tools are over ${MAX_KILOBYTES} KB as JSON`,
  );

export type CallerTool = Omit<ServerTool, "call" | "ready" | "check"> & {
  readonly declaredRisk?: Risk;
  readonly timeoutS: number;
  check(input: JsonObject): Promise<string | undefined>;
};

export function callerToolOf(definition: CallerToolDefinition): CallerTool {
  const { name, description, input_schema: schema, risk, read_only, timeout_s } = definition;
  const check = untrustedCheckerFor(schema);
  const traits = { readOnly: read_only, idempotent: false, declaredRisk: risk, timeoutS: timeout_s };
  return { name, description, schema, check, ...traits };
}

/** Throws an `invalid_request` Fault for a name that is taken, or a schema that can't be compiled. */
export async function checkCallerTools(
  definitions: readonly CallerToolDefinition[],
  agentsTools: readonly ServerTool[],
): Promise<void> {
  const taken = new Set([PLAN_TOOL, ...agentsTools.map(({ name }) => name)]);
  for (const [index, { name, input_schema }] of definitions.entries()) {
    if (taken.has(name)) throw invalid(`tools.${index}.name`, `the run has a tool named ${name} already`);
    taken.add(name);
    const problem = await problemWithSchema(input_schema);
    if (problem) throw invalid(`tools.${index}.input_schema`, problem.slice(0, 300));
  }
}
