import type { TurnRecord } from "../../ledger/records.ts";
import { toNanos, toUsd } from "../../models/prices.ts";
import type { EvalStop } from "../report/summary.ts";

/** Adds up the ledger's records of one evaluation, by conversation and against its cap. */
export class EvalSpending {
  readonly #cap?: number;
  readonly #turns = new Map<string | undefined, TurnRecord[]>();
  readonly #capped = new AbortController();
  #nanos = 0;

  constructor(capUsd: number | undefined) {
    this.#cap = capUsd;
  }

  get usd(): number {
    return toUsd(this.#nanos);
  }

  /** Aborted, with a `Stop` as its reason, once nothing more may be started. */
  get capped(): AbortSignal {
    return this.#capped.signal;
  }

  add(turn: TurnRecord): void {
    this.#turns.set(turn.conversation, [...(this.#turns.get(turn.conversation) ?? []), turn]);
    this.#nanos += toNanos(turn.cost_usd);
    if (this.#cap === undefined) return;
    // An executor may be free to name its advisor's model, so not every price can be checked beforehand.
    if (turn.iterations.some(({ cost_usd }) => cost_usd === null)) this.#capped.abort("unpriced" satisfies EvalStop);
    if (this.usd >= this.#cap) this.#capped.abort("cap" satisfies EvalStop);
  }

  /** The last turn of a conversation so far. */
  latest(conversation: string): TurnRecord | undefined {
    return this.#turns.get(conversation)?.at(-1);
  }

  /** What a finished conversation used. Its records are then let go. */
  close(conversation: string | undefined) {
    const turns = this.#turns.get(conversation) ?? [];
    this.#turns.delete(conversation);
    const consultations = turns.flatMap((turn) => turn.consultations).filter(({ dispatched }) => dispatched);
    return {
      cost_usd: toUsd(turns.reduce((sum, turn) => sum + toNanos(turn.cost_usd), 0)),
      cost_complete: turns.every((turn) => turn.cost_complete),
      consultations: consultations.length,
      failed_consultations: consultations.filter(({ status }) => status === "error").length,
    };
  }
}
