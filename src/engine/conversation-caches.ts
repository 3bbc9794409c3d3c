import { LRUCache } from "lru-cache";
import { KnownRows } from "../memory/known-rows.ts";
import { JsonReader } from "../reuse/json-reader.ts";
import { JsonWriter } from "../reuse/json-writer.ts";

/** What a conversation's last turn worked out. Each part checks its input before use, so a wrong one only costs time. */
export class ConversationCache {
  readonly reader = new JsonReader();
  readonly writer = new JsonWriter();
  readonly records = new KnownRows();

  /** Roughly, in bytes. Text is held as bytes and as strings, which can take two bytes a character. */
  get size(): number {
    const { bytes, values } = this.reader.size;
    return ENTRY_BYTES + 3 * bytes + VALUE_BYTES * values + 2 * this.writer.size + 4 * this.records.size;
  }
}

const ENTRY_BYTES = 20_000;
/** A value's parsed, read and written forms. */
const VALUE_BYTES = 200;
const IDLE_MS = 600_000;

/** Agents resend nearly all of their last request. These let a turn's cost follow what is new in it. */
export class ConversationCaches {
  #caches?: LRUCache<string, ConversationCache>;

  constructor(maxBytes: number) {
    if (maxBytes >= 1)
      this.#caches = new LRUCache({
        maxSize: Math.floor(maxBytes),
        sizeCalculation: (cache) => cache.size,
        ttl: IDLE_MS,
        ttlAutopurge: true,
      });
  }

  /**
   * Lends `use` the cache for a key's `thread` of requests. The first request gets none, because filling one costs
   * more than a plain turn, and many conversations never come back.
   */
  using<T>(owner: string, thread: string | undefined, use: (cache?: ConversationCache) => Promise<T>): Promise<T> {
    if (!this.#caches || thread === undefined) return use();
    const key = `${owner} ${thread}`;
    const cache = this.#caches.get(key);
    // While it is lent it counts with the request in flight. It comes back at its new size.
    this.#caches.delete(key);
    return use(cache).finally(() => {
      // A request beside this one may have brought back a full cache, which an empty one mustn't replace.
      if (cache || !this.#caches?.has(key)) this.#caches?.set(key, cache ?? new ConversationCache());
    });
  }

  /** Forgets everything, along with what the requests in flight would bring back. */
  close(): void {
    this.#caches?.clear();
    this.#caches = undefined;
  }
}
