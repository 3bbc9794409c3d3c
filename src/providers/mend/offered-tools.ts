import { isObject, type JsonObject, objectOf } from "../../core/json.ts";
import type { FunctionTool } from "../../core/request.ts";
import { resolveSchemaRef } from "../../dialects/schemas.ts";

/** What models put before a name: Harmony's and Kimi's namespace, and Gemini's. */
const NAMESPACE = /^(?:to=)?(?:functions?|tools?|default_api)[.:/]/;
/** A channel or format after a name, with or without the marker that once stood between them. */
const CHANNEL = /(?:[._\s]?(?:commentary|analysis|json))+$/;
/** The start of a template's marker, or Kimi's count of calls. */
const MARKER = /\s*(?:[<[(\n]|:\d+$).*/s;

/** The declared tool that a model meant by this name, if only one can be meant. */
export function toolMeantBy(name: string, tools: readonly FunctionTool[]): FunctionTool | undefined {
  const named = (wanted: string) => tools.find((tool) => tool.name === wanted);
  const exact = named(name);
  if (exact || name.length > 256) return exact;
  const unmarked = name.trim().replace(NAMESPACE, "").replace(MARKER, "");
  const bare = unmarked.replace(CHANNEL, "");
  const inOtherCase = tools.filter((tool) => tool.name.toLowerCase() === bare.toLowerCase());
  return named(unmarked) ?? named(bare) ?? (inOtherCase.length === 1 ? inOtherCase[0] : undefined);
}

export const parametersOf = (tool: FunctionTool): JsonObject => objectOf(tool.schema?.properties);

/** The JSON types that a parameter may have. Empty if its schema doesn't say. */
export const typesOf = (tool: FunctionTool, parameter: string): readonly unknown[] => {
  const types = typesIn(parametersOf(tool)[parameter], tool.schema, 0);
  return types.includes(undefined) ? [] : types;
};

const MAX_DEPTH = 3;

function typesIn(schema: unknown, root: JsonObject | undefined, depth: number): unknown[] {
  if (!isObject(schema) || depth > MAX_DEPTH) return [undefined];
  const { type, anyOf, oneOf, $ref } = schema;
  if (type) return [type].flat();
  if (typeof $ref === "string") return typesIn(resolveSchemaRef(root, $ref), root, depth + 1);
  return [anyOf ?? oneOf].flat().flatMap((each) => typesIn(each, root, depth + 1));
}
