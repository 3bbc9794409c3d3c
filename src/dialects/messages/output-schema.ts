// Claude holds its output to a subset of JSON Schema, and rejects a schema that says more.
import { stringifyExact } from "../../core/exact-json.ts";
import { isObject, type JsonObject, objectOf } from "../../core/json.ts";

const ENFORCED_KEYWORDS = new Set("type title description enum const default required $ref".split(" "));
const FORMATS = new Set("date-time time date duration email hostname uri ipv4 ipv6 uuid".split(" "));
/** These say nothing about the output. */
const IGNORED_KEYWORDS = new Set(["$schema", "$id", "$comment", "additionalProperties"]);

export type OutputSchemaResult = {
  /** Undefined if the output has an object with keys of its own choosing, which the subset can't allow. */
  readonly schema?: JsonObject;
  /** Some constraints are now only words in a description. */
  readonly loosened: boolean;
};

export function outputSchema(root: JsonObject): OutputSchemaResult {
  let loosened = false;
  let hasFreeKeys = false;
  const eachNamed = (schemas: unknown) =>
    Object.fromEntries(Object.entries(objectOf(schemas)).map(([name, schema]) => [name, rewrite(schema)]));

  function rewrite(schema: unknown): unknown {
    if (!isObject(schema)) return schema;
    const kept: Record<string, unknown> = {};
    const describedConstraints: string[] = [];
    for (const [keyword, value] of Object.entries(schema)) {
      if (keyword === "properties" || keyword === "$defs" || keyword === "definitions")
        kept[keyword] = eachNamed(value);
      else if (/^(any|one|all)Of$/.test(keyword) && Array.isArray(value))
        kept[keyword === "oneOf" ? "anyOf" : keyword] = value.map(rewrite);
      else if (keyword === "items" && isObject(value)) kept.items = rewrite(value);
      else if (isEnforced(keyword, value)) kept[keyword] = value;
      else if (!IGNORED_KEYWORDS.has(keyword)) describedConstraints.push(`${keyword}: ${stringifyExact(value)}`);
    }
    if ([schema.type].flat().includes("object") || schema.properties) {
      const { additionalProperties: others, properties } = schema;
      hasFreeKeys ||= isObject(others) || (others !== false && !properties);
      kept.additionalProperties = false;
    }
    if (describedConstraints.length)
      kept.description = `${schema.description ?? ""} (${describedConstraints.join(", ")})`.trimStart();
    loosened ||= describedConstraints.length > 0;
    return kept;
  }

  const schema = objectOf(rewrite(root));
  return { schema: hasFreeKeys ? undefined : schema, loosened };
}

const isEnforced = (keyword: string, value: unknown) =>
  ENFORCED_KEYWORDS.has(keyword) ||
  (keyword === "format" && FORMATS.has(String(value))) ||
  (keyword === "minItems" && (value === 0 || value === 1));
