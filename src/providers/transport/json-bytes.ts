import { stringifyExact } from "../../core/exact-json.ts";
import { isObject, type JsonObject } from "../../core/json.ts";

/** A list at least this long is written an item at a time. */
const LONG = 16;
/** How far down one is looked for. A message's blocks are this deep in a request. */
const DEPTH = 3;

/**
 * The bytes of the body's JSON, made from many short strings. One character outside Latin-1 doubles the size of
 * a whole string in V8 and makes it slow to encode, so this is quicker for a long transcript.
 */
export function jsonBytes(body: JsonObject): Buffer {
  const pieces: string[] = [];
  write(body, DEPTH, "", pieces);
  const bytes = Buffer.allocUnsafe(pieces.reduce((size, piece) => size + Buffer.byteLength(piece), 0));
  pieces.reduce((at, piece) => at + bytes.write(piece, at), 0);
  return bytes;
}

/**
 * Replaces half of a character, as left by a tool that cut its output in an emoji. Providers refuse one, and a client
 * resends it for ever. JSON text has only these as `\ud…` escapes.
 */
const wellFormed = (json: string): string =>
  json.includes("\\ud")
    ? json.replace(/\\(?:\\|ud[89a-f]..)/g, (found) => (found.length > 2 ? "\ufffd" : found))
    : json;

const holdsLongList = (value: unknown, depth: number): boolean =>
  (Array.isArray(value) && value.length >= LONG) ||
  (depth > 0 &&
    typeof value === "object" &&
    value !== null &&
    Object.values(value).some((inner) => holdsLongList(inner, depth - 1)));

function write(value: unknown, depth: number, before: string, pieces: string[]): void {
  if (!holdsLongList(value, depth)) {
    pieces.push(before, wellFormed(stringifyExact(value ?? null)));
  } else if (isObject(value)) {
    const fields = Object.entries(value).filter(([, inner]) => inner !== undefined);
    for (const [index, [name, inner]] of fields.entries())
      write(inner, depth - 1, `${index ? "," : `${before}{`}${JSON.stringify(name)}:`, pieces);
    pieces.push("}");
  } else {
    for (const [index, item] of (value as unknown[]).entries())
      write(item, depth - 1, index ? "," : `${before}[`, pieces);
    pieces.push("]");
  }
}
