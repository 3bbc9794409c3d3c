export type JsonObject = { readonly [key: string]: unknown };

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** The value if it is an object, else an empty one: for optional containers whose fields are optional too. */
export const objectOf = (value: unknown): JsonObject => (isObject(value) ? value : {});

export const stringOf = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

/** Undefined when the text is not JSON, or nests too deep. */
export function parseJson(text: string): unknown {
  try {
    const value = JSON.parse(text);
    return text.length > MAX_NESTING && nestsTooDeep(value) ? undefined : value;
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

export function nestsTooDeep(value: unknown, allowed = MAX_NESTING): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (allowed === 0) return true;
  return (Array.isArray(value) ? value : Object.values(value)).some((inner) => nestsTooDeep(inner, allowed - 1));
}
