import { type Readable, Transform } from "node:stream";
import { getHeapStatistics } from "node:v8";
import type { FastifyReply, FastifyRequest } from "fastify";
import { Fault } from "../core/fault.ts";
import { MEGABYTE } from "../engine/engine.ts";

/** A request is in memory several times over: as bytes, as text, parsed, and written for its provider. */
const MEMORY_PER_BYTE = 8;

/** What the process can hold, in a container too. */
const usualLimit = () =>
  Math.min(getHeapStatistics().heap_size_limit, process.constrainedMemory() || Infinity) / MEMORY_PER_BYTE;

/** Bounds the memory of the requests being served, which are each within `limits.body_mb` but could add up. */
export class BytesInFlight {
  readonly #limitMb: () => number | undefined;
  readonly #usualLimit = usualLimit();
  #held = 0;

  constructor(limitMb: () => number | undefined) {
    this.#limitMb = limitMb;
  }

  /**
   * Gives the function with which one request says that it takes more bytes. They count until its response is over.
   * The function throws an `overloaded` Fault if there is no room.
   */
  holderFor(response: FastifyReply["raw"]): (bytes: number) => void {
    let own = 0;
    response.on("close", () => {
      this.#held -= own;
    });
    return (bytes) => {
      if (response.closed) return;
      const limit = (this.#limitMb() ?? 0) * MEGABYTE || this.#usualLimit;
      const others = this.#held - own;
      // Taking half of the room at most leaves some for small requests. One that is nearly alone is always served.
      if (others > limit / 10 && own + bytes > (limit - others) / 2) throw noRoom(limit);
      own += bytes;
      this.#held += bytes;
    };
  }
}

/** The request's body, counted before it is read if it states its length, and otherwise as it arrives. */
export function countedBody({ headers, raw, routeOptions }: FastifyRequest, hold: (bytes: number) => void): Readable {
  if (!headers["transfer-encoding"]) {
    const length = Number(headers["content-length"] ?? 0);
    // A longer one is refused for its length.
    if (length <= routeOptions.bodyLimit) hold(length);
    return raw;
  }
  const counter = new Transform({
    transform(chunk: Buffer, _encoding, done) {
      try {
        hold(chunk.length);
        done(null, chunk);
      } catch (error) {
        // The rest is read and thrown away, so that the client gets to see the refusal.
        raw.unpipe(counter).resume();
        done(error as Error);
      }
    },
  });
  return raw.on("error", (error) => counter.destroy(error)).pipe(counter);
}

function noRoom(limit: number): Fault {
  const megabytes = Math.round(limit / MEGABYTE);
  const message = `The requests being served leave no room for this one within ${megabytes} MB (limits.in_flight_mb).`;
  return new Fault("overloaded", message, { status: 503, retryAfterMs: 1000 });
}
