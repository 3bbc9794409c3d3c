// What a model plainly meant by a call's arguments.
import { isDeepStrictEqual } from "node:util";
import { stringifyExact } from "../../core/exact-json.ts";
import { isObject, type JsonObject, parseJson } from "../../core/json.ts";
import type { FunctionTool } from "../../core/request.ts";
import { Cursor } from "./cursor.ts";
import { objectText, readFields, readValue } from "./literals.ts";
import { parametersOf, toolMeantBy, typesOf } from "./offered-tools.ts";

const WRAPPERS = ["arguments", "parameters", "params", "args", "kwargs", "input", "properties"];
const MAX_WRAPPINGS = 3;
const NO_ARGUMENTS = /^\s*(?:(?:null|None|""|\[\])\s*)?$/;

/** Whether a field that the tool doesn't have may stand around the real arguments, or beside them as their name. */
export const mayWrap = (field: string, tool: FunctionTool): boolean =>
  (field === "name" || field === tool.name || WRAPPERS.includes(field)) && !Object.hasOwn(parametersOf(tool), field);

export function takesOnlyStructure(tool: FunctionTool, parameter: string): boolean {
  const types = typesOf(tool, parameter);
  return !types.includes("string") && (types.includes("array") || types.includes("object"));
}

export const isJsonObject = (json: string): boolean => isObject(parseJson(json));

/** Whether the text is JSON as far as it goes, and stops short. */
export function isUnfinished(json: string): boolean {
  const cursor = new Cursor(json);
  return json.trimStart().startsWith("{") && readValue(cursor) === undefined && cursor.needsMoreText;
}

/**
 * The one object in arguments that a server sent more than once: again in full, after an empty `{}`, or with all the
 * earlier text in each piece. Undefined if they hold no such object, or two that differ.
 */
export function withoutRepeats(pieces: readonly string[]): string | undefined {
  const latest = pieces.reduce((text, piece) => (piece.startsWith(text) ? piece : text + piece), "");
  if (isJsonObject(latest)) return latest;
  const cursor = new Cursor(pieces.join(""));
  const objects: string[] = [];
  while (cursor.token("{")) {
    const start = cursor.at - 1;
    if (!readFields(cursor, ":", "}")) return undefined;
    objects.push(cursor.text.slice(start, cursor.at));
  }
  const [first = objects[0], ...others] = objects.filter((json) => !/^\{\s*\}$/.test(json));
  const isOne = cursor.atEnd && objects.length > 1 && others.every((json) => areSameArguments(json, first ?? ""));
  return isOne ? first : undefined;
}

export function areSameArguments(a: string, b: string): boolean {
  if (a === b) return true;
  const value = parseJson(a);
  return value !== undefined && isDeepStrictEqual(value, parseJson(b));
}

/** The arguments without what a model put around them or their values. Text that needs nothing comes back as it is. */
export function unwrapped(json: string, tool: FunctionTool): string {
  if (NO_ARGUMENTS.test(json)) return "{}";
  let text = json;
  for (let wrappings = 0; wrappings <= MAX_WRAPPINGS; wrappings += 1) {
    const value = parseJson(text);
    const inner = value === undefined ? withoutMarkers(text) : innerOf(value, tool);
    if (inner === undefined) return isObject(value) ? withDecodedValues(text, value, tool) : json;
    text = inner;
  }
  return json;
}

/** An object in a code fence, in Python's spelling, with a trailing comma, or with a marker or stray closing after it. */
function withoutMarkers(text: string): string | undefined {
  const cursor = new Cursor(text);
  const start = cursor.token("```json", "```") ? text.indexOf("{") : 0;
  const fields = cursor.token("{") && readFields(cursor, ":", "}");
  if (!fields || !/^(?:```|<[^<>\s]+>|[\s"}\]])*$/.test(text.slice(cursor.at))) return undefined;
  const object = withoutTrailingCommas(text.slice(start, cursor.at));
  return isJsonObject(object) ? object : objectText(fields);
}

/** All else stays as it was written, since a stream has sent what came before the first such comma. */
function withoutTrailingCommas(json: string): string {
  let inString = false;
  return json.replace(/\\.|"|,(?=\s*[}\]])/g, (mark) => {
    if (mark === '"') inString = !inString;
    return mark === "," && !inString ? "" : mark;
  });
}

function innerOf(value: unknown, tool: FunctionTool): string | undefined {
  if (typeof value === "string") return value;
  if (Array.isArray(value)) return value.length === 1 && isObject(value[0]) ? stringifyExact(value[0]) : undefined;
  if (!isObject(value) || !Object.keys(value).every((field) => mayWrap(field, tool))) return undefined;
  const { name, ...others } = value;
  const isNamed = typeof name === "string" && toolMeantBy(name, [tool]) !== undefined;
  const [only, ...more] = Object.values(others);
  const inner = typeof only === "string" ? parseJson(only) : only;
  if (!isObject(inner) || more.length || (name !== undefined && !isNamed)) return undefined;
  return isNamed || fits(inner, tool) ? stringifyExact(inner) : undefined;
}

/** A tool whose schema lists no parameters may really take one called `arguments`. */
function fits(inner: JsonObject, tool: FunctionTool): boolean {
  const [fields, parameters] = [Object.keys(inner), parametersOf(tool)];
  if (!fields.length) return tool.schema?.properties !== undefined;
  const isWrappedAgain = Object.keys(parameters).length > 0 && fields.every((field) => mayWrap(field, tool));
  return isWrappedAgain || fields.some((field) => Object.hasOwn(parameters, field));
}

/** Puts a list or object in the place of a string that holds its JSON. The rest of the text stays as it is. */
function withDecodedValues(json: string, value: JsonObject, tool: FunctionTool): string {
  const isEncoded = (field: string) => {
    const given = value[field];
    const decoded = typeof given === "string" && takesOnlyStructure(tool, field) ? parseJson(given) : undefined;
    const type = Array.isArray(decoded) ? "array" : isObject(decoded) && "object";
    return type && typesOf(tool, field).includes(type);
  };
  const encoded = new Set(Object.keys(value).filter(isEncoded));
  if (!encoded.size) return json;
  const cursor = new Cursor(json);
  let mended = "";
  let copied = 0;
  while (cursor.token("{", ",")) {
    const field = String(parseJson(readValue(cursor) ?? ""));
    cursor.token(":");
    cursor.skipSpace();
    const start = cursor.at;
    if (readValue(cursor) === undefined) return json;
    if (!encoded.has(field)) continue;
    mended += json.slice(copied, start) + value[field];
    copied = cursor.at;
  }
  return mended + json.slice(copied);
}

/** The arguments of a function that stands in for a custom tool, whose one field a model may have renamed. */
export function withTextAsInput(json: string): string {
  const value = parseJson(json);
  const inner = typeof value === "string" && isJsonObject(value) ? parseJson(value) : value;
  if (isObject(value) && typeof value.input === "string") return json;
  const [input, ...more] = isObject(inner) ? Object.values(inner) : [inner];
  return typeof input === "string" && !more.length ? JSON.stringify({ input }) : json;
}
