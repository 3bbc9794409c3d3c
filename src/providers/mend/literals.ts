// Values as chat templates spell them: JSON, Python's literals and Gemma's. Each is read into JSON text, so that a
// number keeps its digits.
import type { Cursor } from "./cursor.ts";

const MAX_DEPTH = 64;
/** Gemma puts one of these on both sides of a string, and escapes nothing inside. */
const RAW_QUOTES = ['<|"|>', "<escape>"];
const QUOTES = ['"""', "'''", '"', "'"];
const WORDS = new Map([
  ["true", "true"],
  ["false", "false"],
  ["null", "null"],
  ["True", "true"],
  ["False", "false"],
  ["None", "null"],
]);
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
const ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f" };

/** An object's fields, each with its value as JSON text. */
export type Fields = Map<string, string>;

export const objectText = (fields: Fields): string =>
  `{${[...fields].map(([key, json]) => `${JSON.stringify(key)}:${json}`).join(",")}}`;

export function readValue(cursor: Cursor, depth = 0): string | undefined {
  if (depth > MAX_DEPTH) return undefined;
  const bracket = cursor.token("{", "[");
  if (bracket === "{") {
    const fields = readFields(cursor, ":", "}", depth);
    return fields && objectText(fields);
  }
  if (bracket === "[") {
    const items = readList(cursor, "]", () => readValue(cursor, depth + 1));
    return items && `[${items.join(",")}]`;
  }
  const string = readString(cursor);
  if (string !== undefined) return JSON.stringify(string);
  const word = cursor.run(/[\w.+-]*/y);
  return NUMBER.test(word) ? word : WORDS.get(word);
}

/** Reads `key: value` or `key=value` pairs, from after the opening bracket. */
export function readFields(cursor: Cursor, separator: string, close: string, depth = 0): Fields | undefined {
  const entries = readList(cursor, close, () => {
    const key = readString(cursor) ?? (cursor.run(/[\w$-]*/y) || undefined);
    const json = key !== undefined && cursor.token(separator) && readValue(cursor, depth + 1);
    return json ? ([key, json] as const) : undefined;
  });
  return entries && new Map(entries);
}

/** Reads items with commas between them, from after the opening bracket. */
export function readList<T>(cursor: Cursor, close: string, readItem: () => T | undefined): T[] | undefined {
  const items: T[] = [];
  while (!cursor.token(close)) {
    const item = readItem();
    if (item === undefined) return undefined;
    items.push(item);
    if (!cursor.token(",")) return cursor.token(close) ? items : undefined;
  }
  return items;
}

function readString(cursor: Cursor): string | undefined {
  const rawQuote = cursor.take(...RAW_QUOTES);
  if (rawQuote) return cursor.until(rawQuote);
  const quote = cursor.take(...QUOTES);
  if (!quote) return undefined;
  const { text, at: start } = cursor;
  for (let at = start; at < text.length; at += text[at] === "\\" ? 2 : 1) {
    if (!text.startsWith(quote, at)) continue;
    cursor.at = at + quote.length;
    return text.slice(start, at).replace(/\\(?:u([\da-fA-F]{4})|(["'\\/nrtbf]))/g, unescaped);
  }
  return cursor.giveUp();
}

const unescaped = (_escape: string, hex: string | undefined, letter: string): string =>
  hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ESCAPES[letter] ?? letter);
