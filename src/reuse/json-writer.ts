import { isAscii } from "node:buffer";
import { stringifyExact } from "../core/exact-json.ts";
import type { JsonObject } from "../core/json.ts";
import { structureSize } from "./structure-size.ts";

/** A value as it was written: its bytes are from `start` up to `end`, with the comma before them if there is one. */
type Written = {
  readonly value: unknown;
  readonly start: number;
  readonly end: number;
  /** What keeping the value adds to its writer's size. It is worked out on demand, since many writers write only once. */
  extraSize: number | undefined;
};

/** New text, or a range of the last request's bytes. */
type Piece = string | { readonly start: number; end: number };

const NO_BYTES = Buffer.alloc(0);

/**
 * Writes requests as JSON. Given those of one conversation, it copies the bytes of each list item that equals the one
 * in its place last time. Comparing is quick, since equal items nearly always hold the very same strings.
 *
 * Even a first request is written an item at a time: one character outside Latin-1 doubles the size of a whole string
 * in V8, and makes it slow to encode.
 */
export class JsonWriter {
  #bytes = NO_BYTES;
  #lists = new Map<string, readonly Written[]>();
  /** The most of any request. Lasting messages keep their form for one dialect after a fallback has written another. */
  #extraSize = 0;

  /** The length of its JSON, and more where the values that it keeps take more memory than plain text of that length. */
  get size(): number {
    this.#countExtraSize();
    return this.#bytes.length + this.#extraSize;
  }

  #countExtraSize(): void {
    let size = 0;
    for (const list of this.#lists.values())
      for (const item of list) {
        item.extraSize ??= extraSizeOf(item, this.#bytes);
        size += item.extraSize;
      }
    this.#extraSize = Math.max(this.#extraSize, size);
  }

  write(body: JsonObject): Buffer {
    this.#countExtraSize();
    const pieces: Piece[] = [];
    const lists = new Map<string, Written[]>();
    let length = 0;
    const addText = (text: string) => {
      pieces.push(text);
      length += Buffer.byteLength(text);
    };
    const addCopy = ({ start, end }: Written) => {
      const last = pieces.at(-1);
      if (typeof last === "object" && last.end === start) last.end = end;
      else pieces.push({ start, end });
      length += end - start;
    };
    const addItem = (value: unknown, index: number, known: Written | undefined): Written => {
      const start = length;
      const repeats = known !== undefined && writesAlike(known.value, value);
      if (repeats) addCopy(known);
      else addText((index ? "," : "") + jsonText(value));
      if (!repeats) return { value, start, end: length, extraSize: undefined };
      // The older of two equal values is kept, so that the new one can die young.
      return known.start === start ? known : { ...known, start, end: length };
    };

    let text = "{";
    let separator = "";
    for (const name in body) {
      const value = body[name];
      if (value === undefined) continue;
      text += `${separator}${jsonText(name)}:`;
      separator = ",";
      if (Array.isArray(value)) {
        addText(`${text}[`);
        const known = this.#lists.get(name);
        lists.set(
          name,
          value.map((item, at) => addItem(item, at, known?.[at])),
        );
        text = "]";
      } else text += jsonText(value);
    }
    addText(`${text}}`);

    const bytes = Buffer.allocUnsafe(length);
    let at = 0;
    for (const piece of pieces)
      at += typeof piece === "string" ? bytes.write(piece, at) : this.#bytes.copy(bytes, at, piece.start, piece.end);
    this.#bytes = bytes;
    this.#lists = lists;
    return bytes;
  }
}

/** For a `Written` itself, and the headers of its value's strings. */
const ITEM_SIZE = 64;

/** An item is held as bytes and as strings. Outside ASCII a string can take two bytes a character, so half as much again. */
const extraSizeOf = ({ value, start, end }: Written, bytes: Buffer): number =>
  ITEM_SIZE + structureSize(value) + (isAscii(bytes.subarray(start, end)) ? 0 : Math.ceil((end - start) / 2));

/**
 * Replaces half of a character, as left by a tool that cut its output in an emoji. Providers refuse one, and a client
 * resends it for ever. JSON text has only these as `\ud…` escapes.
 */
function jsonText(value: unknown): string {
  const json = stringifyExact(value ?? null);
  return json.includes("\\ud")
    ? json.replace(/\\(?:\\|ud[89a-f]..)/g, (found) => (found.length > 2 ? "\ufffd" : found))
    : json;
}

/** Equal, with fields in the same order. */
function writesAlike(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  if (typeof one !== "object" || typeof other !== "object" || !one || !other) return false;
  if (Object.getPrototypeOf(one) !== Object.getPrototypeOf(other)) return false;
  if (Array.isArray(one)) {
    const list = other as unknown[];
    return one.length === list.length && one.every((item, index) => writesAlike(item, list[index]));
  }
  const names = Object.keys(one);
  let count = 0;
  for (const name in other)
    if (name !== names[count++] || !writesAlike((one as JsonObject)[name], (other as JsonObject)[name])) return false;
  return count === names.length;
}
