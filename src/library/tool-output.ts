// What a program's own tool returns or throws, as the text that a model reads.
import { inspect } from "node:util";
import { objectOf, stringOf } from "../core/json.ts";
import type { ToolOutput } from "../core/server-tool.ts";

export async function outputOf(run: () => unknown): Promise<ToolOutput> {
  try {
    return { text: asText(await run()) };
  } catch (thrown) {
    // Some libraries throw plain objects, and Node's error for a refused connection can have no message.
    throw new Error(stringOf(objectOf(thrown).message) || asText(thrown ?? "The tool failed."));
  }
}

/** Never throws, which would tell the model that a finished call had failed. */
function asText(result: unknown): string {
  if (typeof result === "string") return result;
  try {
    return JSON.stringify(result, (_key, value) => asJson(value)) ?? "Done.";
  } catch {
    return inspect(result);
  }
}

/** JSON refuses a bigint, and writes a map, a set or an error as `{}`. */
function asJson(value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  if (value instanceof Map || value instanceof Set) return [...value];
  return value instanceof Error ? { ...value, name: value.name, message: value.message } : value;
}
