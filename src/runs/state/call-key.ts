import { stringifyExact } from "../../core/exact-json.ts";
import { isObject, type JsonObject } from "../../core/json.ts";

function withSortedFields(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSortedFields);
  if (!isObject(value)) return value;
  const fields = Object.keys(value).sort();
  return Object.fromEntries(fields.map((field) => [field, withSortedFields(value[field])]));
}

/** The same for two calls of one tool with equal arguments, whatever the order of their fields. */
export const callKey = (tool: string, input: JsonObject): string => stringifyExact([tool, withSortedFields(input)]);
