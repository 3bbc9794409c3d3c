import { Fault } from "../../core/fault.ts";
import type { Provider } from "../provider.ts";

type Sender = Pick<Provider, "send" | "countTokens">;

/**
 * Makes one sender out of one for each of a provider's keys. It stays with a key until that is rate limited, because a
 * prompt's cache may belong to the key, and then tries the others at once. If all are limited, it throws the Fault
 * with the shortest wait.
 */
export function keyRing(senders: readonly [Sender, ...Sender[]]): Sender {
  if (senders.length === 1) return senders[0];
  let current = 0;
  return {
    countTokens: async (options) => senders[current]?.countTokens?.(options),
    async send(options, sink) {
      const limited: Fault[] = [];
      let begun = false;
      for (const sender of [...senders.slice(current), ...senders.slice(0, current)]) {
        try {
          return await sender.send(options, (events) => {
            begun = true;
            return sink(events);
          });
        } catch (error) {
          if (!(error instanceof Fault) || error.status !== 429) throw error;
          // Another request may have moved on already.
          if (senders[current] === sender) current = (current + 1) % senders.length;
          if (begun) throw error;
          if (limited.push(error) < senders.length) options.onKeyLimited?.(error);
        }
      }
      throw limited.reduce((soonest, fault) => (waitOf(fault) < waitOf(soonest) ? fault : soonest));
    },
  };
}

/** A limit that names no wait may be a spent quota, so it counts as the longest. */
const waitOf = ({ retryAfterMs }: Fault) => retryAfterMs ?? Infinity;
