import * as z from "zod";
import { isObject, type JsonObject } from "../core/json.ts";
import { configSchema } from "./config.ts";
import { DESCRIPTIONS } from "./descriptions.ts";

const HOLDS_VARIABLE = { pattern: "\\$\\{\\w+\\}" };
const TYPED: readonly unknown[] = ["number", "integer", "boolean"];

/** The JSON Schema of a config file, for editors. What needs the environment, such as a model's name, is not checked. */
export function configJsonSchema(): JsonObject {
  const schema = asWritten(z.toJSONSchema(configSchema, { io: "input", target: "draft-7" }) as JsonObject, []);
  const $schema = { type: "string", description: "Where an editor finds this schema." };
  return { title: "Conferee's config", ...schema, properties: { $schema, ...(schema.properties as JsonObject) } };
}

/** Describes each field, and allows what a file may hold beyond the parsed config: variables and empty sections. */
function asWritten(schema: JsonObject, path: readonly string[]): JsonObject {
  const { pattern, format, enum: choices, ...written } = schema as Record<string, unknown>;
  const { type, properties, items, additionalProperties, anyOf } = schema;
  if (isObject(properties)) {
    const fields = Object.entries(properties).map(([name, field]) => {
      const at = [...path, name];
      return [name, { description: DESCRIPTIONS[at.join(".")], ...asWritten(field as JsonObject, at) }];
    });
    written.properties = Object.fromEntries(fields);
  }
  if (isObject(items)) written.items = asWritten(items, path);
  if (isObject(additionalProperties)) written.additionalProperties = asWritten(additionalProperties, path);
  if (Array.isArray(anyOf)) written.anyOf = anyOf.map((option) => asWritten(option as JsonObject, path));
  if (type === "object" || type === "array") written.type = [type, "null"];
  if (TYPED.includes(type) && !("const" in schema))
    return { ...written, ...HOLDS_VARIABLE, type: [type, "string"] } as JsonObject;
  if (pattern || format || choices) written.anyOf = [{ pattern, format, enum: choices }, HOLDS_VARIABLE];
  return written as JsonObject;
}
