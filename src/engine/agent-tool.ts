import * as z from "zod";
import type { ServerTool } from "../core/server-tool.ts";
import type { Risk } from "../runs/risk.ts";
import { bounded, DEFAULT_TIMEOUT_S } from "../tools/bounded.ts";

export type AgentTool<Input = never> = {
  readonly description: string;
  readonly input: z.ZodType;
  /** Default: `low` if it is read-only, else `high`. */
  readonly risk?: Risk;
  readonly readOnly?: boolean;
  /** It is safe to run again if a crash leaves its outcome unknown. */
  readonly idempotent?: boolean;
  /** Default: 300. */
  readonly timeoutS?: number;
  /** A string goes to the model as it is, another value as JSON, and a thrown error as an error result. */
  run(input: Input, context: { readonly signal: AbortSignal }): unknown;
};

/** Types `run`'s input from the schema. */
export const tool = <Schema extends z.ZodType>(
  definition: AgentTool<z.output<Schema>> & { readonly input: Schema },
): AgentTool => definition;

export function serverToolOf(name: string, definition: AgentTool): ServerTool {
  const { description, input, readOnly = false, idempotent = false, timeoutS = DEFAULT_TIMEOUT_S } = definition;
  const { $schema: _, ...schema } = z.toJSONSchema(input, { io: "input", unrepresentable: "any" });
  return {
    name,
    description,
    schema,
    readOnly,
    idempotent,
    check(given) {
      const { error } = input.safeParse(given);
      return error && z.prettifyError(error);
    },
    call: (given, outer) =>
      bounded(
        async (signal) => {
          const result = await definition.run(input.parse(given) as never, { signal });
          return { text: typeof result === "string" ? result : (JSON.stringify(result, bigintsAsText) ?? "Done.") };
        },
        timeoutS,
        outer,
      ),
  };
}

/** A result that failed to serialise would tell the model that a finished call had failed. */
const bigintsAsText = (_key: string, value: unknown) => (typeof value === "bigint" ? String(value) : value);
