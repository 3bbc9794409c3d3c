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
  if (!MAY_BE_LONG.test(json)) return plain;
  return parse(json, undefined, {
    parseNumber: (number) => (losesDigits(number) ? new LongInteger(number) : Number(number)),
    onDuplicateKey: ({ newValue }) => newValue,
  });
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
