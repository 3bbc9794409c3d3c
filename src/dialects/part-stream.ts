import { type ReplyEvent, streamedText } from "../core/events.ts";
import type { Part } from "../core/transcript.ts";

type Key = string | number;
type Slot = { readonly takesDeltas: boolean; text: string; closed: boolean; readonly waiting: ReplyEvent[] };

const KEEP_ALIVE = /^(ping|keep_?alive|response\.(in_progress|queued))$/;

/**
 * Sends a provider's parts on one at a time. Some providers write several at once; the oldest open one is streamed
 * live, and the others wait for it to close.
 */
export class PartStream {
  /** Grows with whatever the provider sends, other than keep-alives. */
  progress = 0;
  #events: ReplyEvent[] = [];
  readonly #queue: Slot[] = [];
  #head = 0;
  readonly #open = new Map<Key, Slot>();

  /** The events that are ready, each handed out once. */
  take(): ReplyEvent[] {
    const events = this.#events;
    this.#events = [];
    return events;
  }

  /** Passes an event on, in the place of the part `key` if that is open. */
  emit(event: ReplyEvent, key?: Key): void {
    this.#put(key === undefined ? undefined : this.#open.get(key), event);
  }

  /** Any text that the part starts with becomes its first delta. */
  open(key: Key, part: Part): void {
    const slot: Slot = {
      takesDeltas: ["text", "reasoning", "call"].includes(part.kind),
      text: "",
      closed: false,
      waiting: [],
    };
    this.#open.set(key, slot);
    this.#queue.push(slot);
    this.#put(slot, { type: "open", part });
    this.append(key, streamedText(part));
  }

  append(key: Key, text: string): void {
    if (text) this.progress += 1;
    const slot = this.#open.get(key);
    if (!slot?.takesDeltas || !text) return;
    slot.text += text;
    this.#put(slot, { type: "delta", text });
  }

  /** The text so far, or undefined if the part is not open. */
  textOf(key: Key): string | undefined {
    return this.#open.get(key)?.text;
  }

  /** Opens the part if it never was, and sends whatever of its text the deltas left out. */
  close(key: Key, part: Part, withdrawn?: boolean): void {
    if (!this.#open.has(key)) this.open(key, part);
    const slot = this.#open.get(key) as Slot;
    const whole = streamedText(part);
    if (whole.length > slot.text.length && whole.startsWith(slot.text)) this.append(key, whole.slice(slot.text.length));
    this.#put(slot, { type: "close", part, withdrawn });
    slot.closed = true;
    this.#open.delete(key);
    while (this.#queue[this.#head]?.closed) {
      this.#head += 1;
      for (const event of this.#queue[this.#head]?.waiting.splice(0) ?? []) this.#events.push(event);
    }
  }

  get allClosed(): boolean {
    return this.#head === this.#queue.length;
  }

  #put(slot: Slot | undefined, event: ReplyEvent): void {
    if (event.type !== "raw" || !KEEP_ALIVE.test(String(event.wire.json.type))) this.progress += 1;
    (!slot || slot === this.#queue[this.#head] ? this.#events : slot.waiting).push(event);
  }
}
