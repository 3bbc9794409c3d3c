// JSON that keeps the digits of long integers, such as 64-bit ids. The console imports this too.
import { isInteger, parse, stringify } from "lossless-json";

/** How many long integers `JSON.stringify` has met, which is how `stringifyExact` notices one without a search. */
let met = 0;

/** An integer whose digits a JavaScript number would change. */
export class LongInteger {
  readonly digits: string;

  constructor(digits: string) {
    this.digits = digits;
  }

  /** Where plain `JSON.stringify` is used, it becomes a string of the right digits, and never another number. */
  toJSON(): string {
    met += 1;
    return this.digits;
  }

  toString(): string {
    return this.digits;
  }
}

/** Every shorter integer survives as a number. */
export const LONG_DIGITS = 16;
const MAY_BE_LONG = /(?:^|[:,[])\s*-?\d{16}/;

/** Whether this JSON number is an integer that would come back with other digits. */
export const losesDigits = (number: string): boolean =>
  number.length >= LONG_DIGITS && isInteger(number) && String(Number(number)) !== number;

/** `JSON.parse`, but with a `LongInteger` for each integer that needs one. */
export function parseExact(json: string): unknown {
  const plain = JSON.parse(json);
  if (typeof plain === "string" || !MAY_BE_LONG.test(json)) return plain;
  // The exact parser takes fifty times as long over a string, so it is given none but the names of fields.
  const outline = splitAtStrings(json).map((piece, at, all) =>
    at % 2 && !/^\s*:/.test(all[at + 1] ?? "") ? '""' : piece,
  );
  const exact = parse(outline.join(""), undefined, {
    parseNumber: (number) => (losesDigits(number) ? new LongInteger(number) : Number(number)),
    onDuplicateKey: ({ newValue }) => newValue,
  });
  return withLongIntegers(plain, exact);
}

/** Puts each long integer of `exact` in the same place in `plain`. */
function withLongIntegers(plain: unknown, exact: unknown): unknown {
  if (exact instanceof LongInteger) return exact;
  if (typeof exact !== "object" || exact === null) return plain;
  const holder = plain as Record<string, unknown>;
  for (const [key, inner] of Object.entries(exact)) holder[key] = withLongIntegers(holder[key], inner);
  return plain;
}

const BACKSLASH = 0x5c;

/** Where the string that opens at `start` closes, or else the length of the text. */
export function endOfString(json: string, start: number): number {
  for (let at = json.indexOf('"', start + 1); at >= 0; at = json.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (json.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes += 1;
    if (backslashes % 2 === 0) return at;
  }
  return json.length;
}

/** JSON text in pieces, of which every second one is a string. */
export function splitAtStrings(json: string): string[] {
  const pieces: string[] = [];
  let from = 0;
  for (let start = json.indexOf('"'); start >= 0; start = json.indexOf('"', from)) {
    const end = endOfString(json, start) + 1;
    pieces.push(json.slice(from, start), json.slice(start, end));
    from = end;
  }
  return [...pieces, json.slice(from)];
}

const AS_DIGITS = [{ test: (value: unknown) => value instanceof LongInteger, stringify: String }];

/** `JSON.stringify`, but a `LongInteger` is written as a number. A value without one takes no longer. */
export function stringifyExact(
  value: unknown,
  indent?: number,
  replace?: (key: string, value: unknown) => unknown,
): string {
  const before = met;
  const plain = JSON.stringify(value, replace, indent);
  return met === before ? plain : (stringify(value, replace, indent, AS_DIGITS) as string);
}

/** A copy of a JSON value with each long integer converted, for code that doesn't know the class. */
export function mapLongIntegers(value: unknown, convert: (digits: string) => unknown): unknown {
  if (value instanceof LongInteger) return convert(value.digits);
  if (Array.isArray(value)) return value.map((item) => mapLongIntegers(item, convert));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapLongIntegers(item, convert)]));
}
