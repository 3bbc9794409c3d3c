import { Fault } from "../../core/fault.ts";
import type { Target } from "../provider.ts";

const SHORTEST_MS = 15_000;
const LONGEST_MS = 300_000;

/** Remembers for a short while which models, and which whole providers, are down. */
export class CoolDown {
  readonly #down = new Map<string, { readonly until: number; readonly why: Fault }>();

  begin({ id, provider }: Target, { code, status, retryAfterMs = 0 }: Fault): void {
    const now = Date.now();
    for (const [key, { until }] of this.#down) if (until <= now) this.#down.delete(key);
    // The fault's own message may quote a request, and this one is recorded with other callers' turns.
    const why = new Fault(code, `skipped: cooling down after ${code}`, { status });
    const until = now + Math.min(Math.max(retryAfterMs, SHORTEST_MS), LONGEST_MS);
    this.#down.set(code === "upstream_unreachable" ? provider.name : id, { until, why });
  }

  end({ id, provider }: Target): void {
    this.#down.delete(id);
    this.#down.delete(provider.name);
  }

  /** Why the model is cooling down, if it is. */
  reason({ id, provider }: Target): Fault | undefined {
    const entries = [this.#down.get(id), this.#down.get(provider.name)];
    return entries.find((entry) => entry && entry.until > Date.now())?.why;
  }
}
