import { type JsonObject, MAX_NESTING, MAX_VALUES, measureValue, parseMeasured } from "../core/json.ts";
import { markLasting } from "./lasting.ts";

/** A value, and where it is among its parent's bytes. The children of an object are its keys and values in turn. */
type Span = {
  readonly offset: number;
  readonly length: number;
  readonly value: unknown;
  /** At least as many as the limit on a request's values would count. */
  readonly values: number;
  readonly children?: readonly Span[];
};

/** Past this many items in a list, remembering each would cost more than it saves. */
const MAX_ITEMS = 20_000;
const [QUOTE, COMMA, COLON, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('",:[]{}');
const WHITESPACE = new Set(Buffer.from(" \t\r\n"));

/**
 * Parses the requests of one conversation. A field of the body, or an item of a list in it, whose bytes were in the
 * same place last time is not parsed again, and is the same object as last time.
 */
export class JsonReader {
  #last?: { readonly bytes: Buffer; readonly root: Span };

  /** How many bytes and values it holds. */
  get size(): { readonly bytes: number; readonly values: number } {
    return { bytes: this.#last?.bytes.length ?? 0, values: this.#last?.root.values ?? 0 };
  }

  /** Undefined for anything but a JSON object well within the limits. The ordinary parser then says what is wrong. */
  read(bytes: Buffer): JsonObject | undefined {
    const last = this.#last;
    this.#last = undefined;
    if (bytes[0] !== OPEN_OBJECT) return undefined;
    try {
      const reading = new Reading(bytes, last?.bytes);
      const root = reading.container(0, 0, last?.root, 0);
      if (reading.skipWhitespace(root.length) < bytes.length) return undefined;
      this.#last = { bytes, root };
      return root.value as JsonObject;
    } catch {
      return undefined;
    }
  }
}

/** One pass over a body. Its methods throw on anything unusual. */
class Reading {
  readonly #bytes: Buffer;
  readonly #earlier?: Buffer;
  /** The bytes from the first new value on, a character to a byte, which is how they are scanned. */
  #rest?: { readonly from: number; readonly text: string };
  #values = 0;

  constructor(bytes: Buffer, earlier: Buffer | undefined) {
    this.#bytes = bytes;
    this.#earlier = earlier;
  }

  /** The body, or a list in it, at `start`. `known` is what had its place last time, when it was at `knownStart`. */
  container(start: number, offset: number, known: Span | undefined, knownStart: number): Span {
    const bytes = this.#bytes;
    const isBody = start === 0;
    const close = isBody ? CLOSE_OBJECT : CLOSE_LIST;
    const valuesBefore = this.#values;
    const children: Span[] = [];
    let at = this.skipWhitespace(start + 1);
    while (children.length || bytes[at] !== close) {
      const isKey = isBody && children.length % 2 === 0;
      if (children.length > MAX_ITEMS || (isKey && bytes[at] !== QUOTE)) throw new RangeError();
      const child = this.#child(at, at - start, known?.children?.[children.length], knownStart, isBody);
      children.push(child);
      at = this.skipWhitespace(at + child.length);
      if (!isKey && bytes[at] === close) break;
      if (bytes[at] !== (isKey ? COLON : COMMA)) throw new SyntaxError();
      at = this.skipWhitespace(at + 1);
    }
    const items = children.map((child) => child.value);
    const value = markLasting(isBody ? objectFrom(items) : items);
    return { offset, length: at + 1 - start, value, values: this.#values - valuesBefore, children };
  }

  skipWhitespace(from: number): number {
    let at = from;
    while (WHITESPACE.has(this.#bytes[at] as number)) at += 1;
    return at;
  }

  #child(at: number, offset: number, known: Span | undefined, parentStart: number, inBody: boolean): Span {
    const knownStart = parentStart + (known?.offset ?? 0);
    if (known && this.#repeats(at, knownStart, known.length)) {
      this.#count(known.values);
      return known.offset === offset ? known : { ...known, offset };
    }
    if (inBody && this.#bytes[at] === OPEN_LIST) return this.container(at, offset, known, knownStart);
    this.#rest ??= { from: at, text: this.#bytes.toString("latin1", at) };
    const size = measureValue(this.#rest.text, at - this.#rest.from);
    const [end, values] = [this.#rest.from + size.end, size.values + 2];
    if (size.nesting > MAX_NESTING - 2) throw new RangeError();
    this.#count(values);
    const value = markLasting(parseMeasured(this.#bytes.toString("utf8", at, end), size));
    return { offset, length: end - at, value, values };
  }

  /** Unless a bracket ends the value, the byte after it is compared too, or `12` would pass for the start of `123`. */
  #repeats(at: number, knownStart: number, length: number): boolean {
    if (at + length >= this.#bytes.length) return false;
    const first = this.#bytes[at];
    const compared = first === OPEN_OBJECT || first === OPEN_LIST ? length : length + 1;
    return this.#earlier?.compare(this.#bytes, at, at + compared, knownStart, knownStart + compared) === 0;
  }

  #count(values: number): void {
    this.#values += values;
    if (this.#values > MAX_VALUES) throw new RangeError();
  }
}

const objectFrom = (keysAndValues: readonly unknown[]): JsonObject =>
  Object.fromEntries(
    Array.from({ length: keysAndValues.length / 2 }, (_, index) => keysAndValues.slice(2 * index, 2 * index + 2)),
  );
