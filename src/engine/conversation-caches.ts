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
/** A thread whose cache was too large to keep tries again after this many requests, since it may have been compacted. */
const REQUESTS_BEFORE_RETRY = 16;

/** A thread's cache, or how many more of its requests go without one. */
type Entry = ConversationCache | number;

/** Agents resend nearly all of their last request. These let a turn's cost follow what is new in it. */
export class ConversationCaches {
  #caches?: LRUCache<string, Entry>;

  constructor(maxBytes: number) {
    if (maxBytes >= 1)
      this.#caches = new LRUCache({
        maxSize: Math.floor(maxBytes),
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
    const entry = this.#caches.get(key);
    if (typeof entry === "number" && entry > 0) {
      this.#keep(key, entry - 1);
      return use();
    }
    const cache = entry === 0 ? new ConversationCache() : (entry as ConversationCache | undefined);
    // While it is lent it counts with the request in flight. It comes back at its new size.
    this.#caches.delete(key);
    return use(cache).finally(() => {
      // A request beside this one may have brought back a full cache, which must stay.
      if (cache || !this.#caches?.has(key)) this.#keep(key, cache ?? 0);
    });
  }

  #keep(key: string, entry: Entry): void {
    const size = typeof entry === "number" ? ENTRY_BYTES : entry.size;
    if (size <= (this.#caches?.maxSize ?? 0)) this.#caches?.set(key, entry, { size });
    else this.#caches?.set(key, REQUESTS_BEFORE_RETRY, { size: ENTRY_BYTES });
  }

  /** Forgets everything, along with what the requests in flight would bring back. */
  close(): void {
    this.#caches?.clear();
    this.#caches = undefined;
  }
}
