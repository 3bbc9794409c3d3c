import { endOfString, LONG_DIGITS, LongInteger, losesDigits, parseExact } from "./exact-json.ts";

export type JsonObject = { readonly [key: string]: unknown };

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof LongInteger);

/** The value if it is an object, else an empty one: for optional containers whose fields are optional too. */
export const objectOf = (value: unknown): JsonObject => (isObject(value) ? value : {});

/** The same for each item of an optional list. */
export const objectsIn = (value: unknown): JsonObject[] => (Array.isArray(value) ? value.map(objectOf) : []);

export const stringOf = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

/** Undefined when the text is not JSON, or nests too deep. Long integers keep their digits. */
export function parseJson(text: string): unknown {
  try {
    return parseWithinLimits(text);
  } catch {
    return undefined;
  }
}

/** The fields of `object` that are not in `known` and say something, or undefined when there are none. */
export function otherFields(object: JsonObject, known: ReadonlySet<string>): JsonObject | undefined {
  let others: Record<string, unknown> | undefined;
  for (const key in object) {
    if (known.has(key) || object[key] == null) continue;
    others ??= {};
    others[key] = object[key];
  }
  return others;
}

/** Deeper values would overflow the stack of whatever serialises or compares them. */
export const MAX_NESTING = 256;
/** For a request. Parsing holds up every other one, for about half a second at this many. */
export const MAX_VALUES = 1_000_000;

const [QUOTE, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT, COMMA, COLON] = Buffer.from('"[]{},:');
const [ZERO, NINE] = [0x30, 0x39];

/** Throws a RangeError that says which limit the JSON is over, or a SyntaxError. Long integers keep their digits. */
export function parseWithinLimits(json: string, maxValues = Infinity, onMeasured?: (size: JsonSize) => void): unknown {
  if (json.length <= 2 * MAX_NESTING) return parseExact(json);
  const size = measureValue(json);
  if (size.nesting > MAX_NESTING) throw new RangeError(`nests more than ${MAX_NESTING} deep`);
  if (size.values > maxValues) throw new RangeError(`has more than ${maxValues} values`);
  onMeasured?.(size);
  return parseMeasured(json, size);
}

export const parseMeasured = (json: string, { hasLongInteger }: JsonSize): unknown =>
  hasLongInteger ? parseExact(json) : JSON.parse(json);

type JsonSize = {
  readonly end: number;
  readonly nesting: number;
  readonly values: number;
  readonly hasLongInteger: boolean;
};

/** Measures the value that begins at `start`, without parsing it: megabytes of brackets would take seconds. */
export function measureValue(json: string, start = 0): JsonSize {
  let depth = 0;
  let nesting = 0;
  let values = 0;
  let hasLongInteger = false;
  let at = start;
  for (; at < json.length; at += 1) {
    const code = json.charCodeAt(at);
    const opens = code === OPEN_LIST || code === OPEN_OBJECT;
    const closes = code === CLOSE_LIST || code === CLOSE_OBJECT;
    if (depth === 0 && (closes || code === COMMA || code === COLON)) break;
    if (code === QUOTE) at = endOfString(json, at);
    else if (closes) depth -= 1;
    else if (opens) nesting = Math.max(nesting, ++depth);
    else if (code >= ZERO && code <= NINE) {
      const end = endOfNumber(json, at);
      hasLongInteger ||= end - at >= LONG_DIGITS && losesDigits(json.slice(at, end));
      at = end - 1;
    }
    if (opens || code === COMMA) values += 1;
  }
  return { end: at, nesting, values, hasLongInteger };
}

const NUMBER = /[\d.eE+-]+/y;

function endOfNumber(json: string, start: number): number {
  NUMBER.lastIndex = start;
  NUMBER.test(json);
  return NUMBER.lastIndex;
}
