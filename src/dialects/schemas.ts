import { isObject, type JsonObject, objectOf } from "../core/json.ts";

/** What a reference within `root` points to. */
export const resolveSchemaRef = (root: unknown, reference: string): JsonObject =>
  objectOf(
    reference
      .split("/")
      .slice(1)
      .reduce((at, step) => objectOf(at)[step], root),
  );

/** Anthropic needs a tool's schema to be one object, so alternatives at the root are pooled into one. */
export function objectSchema(schema: JsonObject = { properties: {} }): JsonObject {
  const { oneOf, anyOf, allOf } = schema;
  if (!oneOf && !anyOf && !allOf) return schema.type === "object" ? schema : { ...schema, type: "object" };
  const resolved = (branch: JsonObject) =>
    typeof branch.$ref === "string" ? resolveSchemaRef(schema, branch.$ref) : branch;
  const listed = (branches: unknown) => (Array.isArray(branches) ? branches.filter(isObject).map(resolved) : []);
  const branches = [...listed(oneOf), ...listed(anyOf), ...listed(allOf), schema];
  const required = [schema, ...listed(allOf)].flatMap((each) => (Array.isArray(each.required) ? each.required : []));
  const choices = new Map<string, Map<string, unknown>>();
  for (const [name, property] of branches.flatMap((each) => Object.entries(objectOf(each.properties)))) {
    choices.set(name, (choices.get(name) ?? new Map()).set(JSON.stringify(property), property));
  }
  const pooled = [...choices].map(([name, forms]) => {
    const anyOf = [...forms.values()];
    return [name, anyOf.length > 1 ? { anyOf } : anyOf[0]];
  });
  return {
    ...schema,
    oneOf: undefined,
    anyOf: undefined,
    allOf: undefined,
    type: "object",
    properties: Object.fromEntries(pooled),
    required: [...new Set(required)],
  };
}

const PLAIN_KEYWORDS = new Set(
  "type description title enum format nullable required default pattern minimum maximum minItems maxItems minLength maxLength".split(
    " ",
  ),
);
/** References that fan out can make an expanded schema exponentially large. */
const MAX_EXPANSIONS = 200;
/** References that chain can make it deep enough to overflow the stack. */
const MAX_DEPTH = 64;

/** Rewrites a schema in the subset that Gemini takes. Undefined for one with no properties, which it rejects. */
export function plainSchema(root: JsonObject | undefined): JsonObject | undefined {
  let expansions = 0;

  function rewrite(value: unknown, following: readonly string[], depth: number): JsonObject {
    if (depth > MAX_DEPTH) return { type: "object" };
    const { $ref, ...schema } = objectOf(value);
    if (typeof $ref === "string") {
      if (following.includes($ref) || ++expansions > MAX_EXPANSIONS) return { type: "object" };
      return rewrite({ ...resolveSchemaRef(root, $ref), ...schema }, [...following, $ref], depth);
    }
    const inner = (each: unknown) => rewrite(each, following, depth + 1);
    const plain: Record<string, unknown> = Object.fromEntries(
      Object.entries(schema).filter(([key]) => PLAIN_KEYWORDS.has(key)),
    );
    if (Array.isArray(schema.type)) Object.assign(plain, singleType(schema.type));
    if ("const" in schema) plain.enum = [schema.const];
    if (schema.items) plain.items = inner(schema.items);
    if (isObject(schema.properties)) {
      plain.properties = Object.fromEntries(
        Object.entries(schema.properties).map(([name, each]) => [name, inner(each)]),
      );
    }
    const alternatives = schema.anyOf ?? schema.oneOf;
    if (Array.isArray(alternatives)) plain.anyOf = alternatives.map(inner);
    if (!Array.isArray(schema.allOf)) return plain;
    const allOf = schema.allOf.map(inner);
    return allOf.some((each) => each.properties)
      ? objectSchema({ ...plain, allOf })
      : Object.assign({}, ...allOf, plain);
  }

  const plain = objectSchema(rewrite(root, [], 0));
  return Object.keys(objectOf(plain.properties)).length ? plain : undefined;
}

function singleType(listed: readonly unknown[]): JsonObject {
  const types = listed.filter((type) => type !== "null");
  const nullable = types.length < listed.length || undefined;
  return types.length > 1
    ? { type: undefined, anyOf: types.map((type) => ({ type })), nullable }
    : { type: types[0], nullable };
}
