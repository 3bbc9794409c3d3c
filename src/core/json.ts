export type JsonObject = { readonly [key: string]: unknown };

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** The value if it is an object, else an empty one: for optional containers whose fields are optional too. */
export const objectOf = (value: unknown): JsonObject => (isObject(value) ? value : {});

export const stringOf = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

/** Undefined when the text is not JSON, or nests too deep. */
export function parseJson(text: string): unknown {
  try {
    return excessIn(text) ? undefined : JSON.parse(text);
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
const MAX_NESTING = 256;
/** For a request. Parsing holds up every other one, for about half a second at this many. */
export const MAX_VALUES = 1_000_000;

const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT, COMMA] = Buffer.from('"\\[]{},');

/** Which limit the JSON is over, if any. */
export function excessIn(json: string, maxValues = Infinity): string | undefined {
  if (json.length <= 2 * MAX_NESTING) return undefined;
  const { nesting, values } = sizeOf(json);
  if (nesting > MAX_NESTING) return `nests more than ${MAX_NESTING} deep`;
  return values > maxValues ? `has more than ${maxValues} values` : undefined;
}

/** Reads the text, because parsing megabytes of brackets takes seconds. */
export function sizeOf(json: string): { readonly nesting: number; readonly values: number } {
  let [depth, nesting, values] = [0, 0, 0];
  for (let at = 0; at < json.length; at += 1) {
    const code = json.charCodeAt(at);
    const opens = code === OPEN_LIST || code === OPEN_OBJECT;
    if (code === QUOTE) at = endOfString(json, at);
    else if (code === CLOSE_LIST || code === CLOSE_OBJECT) depth -= 1;
    else if (opens) nesting = Math.max(nesting, ++depth);
    if (opens || code === COMMA) values += 1;
  }
  return { nesting, values };
}

function endOfString(json: string, start: number): number {
  for (let at = json.indexOf('"', start + 1); at >= 0; at = json.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (json.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes += 1;
    if (backslashes % 2 === 0) return at;
  }
  return json.length;
}
