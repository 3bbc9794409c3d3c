import type { TrialResult } from "../results/results.ts";
import type { Task } from "../tasks/task.ts";

/** A coding agent has no bound of its own on its time or its turns. */
const CLIENT_CAPS = { seconds: 900, usd: 5 };

export type TrialCapOptions = { readonly trialTimeout?: number; readonly trialMaxCost?: number };
export type TrialCaps = { readonly seconds?: number; readonly usd?: number };
export type ReachedCap = NonNullable<TrialResult["capped"]>;

export function capsFor(task: Task, { trialTimeout, trialMaxCost }: TrialCapOptions): TrialCaps {
  const usual: TrialCaps = task.client ? CLIENT_CAPS : {};
  return { seconds: trialTimeout ?? usual.seconds, usd: trialMaxCost ?? usual.usd };
}

/** A trial that a cap ended says nothing about how it would go under another. */
export const holdsUnder = (caps: TrialCaps, { capped }: TrialResult): boolean =>
  !capped || caps[capped.unit] === capped.limit;

/** Ends one trial at its caps. Its clock runs from when it is made until `stop`. */
export class CapWatch {
  reached?: ReachedCap;
  readonly #caps: TrialCaps;
  readonly #ending = new AbortController();
  readonly #timer?: NodeJS.Timeout;

  constructor(caps: TrialCaps) {
    const { seconds } = caps;
    this.#caps = caps;
    if (seconds) this.#timer = setTimeout(() => this.#reach({ unit: "seconds", limit: seconds }), seconds * 1000);
  }

  get signal(): AbortSignal {
    return this.#ending.signal;
  }

  /** Takes all that the trial has spent so far. */
  spent(usd: number): void {
    const limit = this.#caps.usd;
    if (limit !== undefined && usd >= limit) this.#reach({ unit: "usd", limit });
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #reach(cap: ReachedCap): void {
    this.reached ??= cap;
    this.#ending.abort();
  }
}
