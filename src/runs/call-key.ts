import { isObject, type JsonObject } from "../core/json.ts";

const sorted = (_field: string, value: unknown) =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

/** Equal for calls that the journal can't tell apart, whatever the order of their fields. */
export const callKey = (tool: string, input: JsonObject): string => JSON.stringify([tool, input], sorted);
