import type { TurnRecord } from "../../ledger/records.ts";
import { toNanos, toUsd } from "../../models/prices.ts";
import type { EvalStop } from "../report/summary.ts";
import type { CapWatch } from "./caps.ts";

const costOf = (turns: readonly TurnRecord[]) => toUsd(turns.reduce((sum, turn) => sum + toNanos(turn.cost_usd), 0));

const hasPrices = (turn: TurnRecord) => turn.iterations.every(({ cost_usd }) => cost_usd !== null);

/** Adds up the ledger's records of one evaluation, by conversation and against its cap. */
export class EvalSpending {
  readonly #cap?: number;
  readonly #turns = new Map<string | undefined, TurnRecord[]>();
  readonly #watches = new Map<string | undefined, CapWatch>();
  readonly #capped = new AbortController();
  #nanos = 0;

  constructor(capUsd: number | undefined) {
    this.#cap = capUsd;
  }

  get usd(): number {
    return toUsd(this.#nanos);
  }

  /** Aborted, with an `EvalStop` as its reason, once nothing more may be started. */
  get capped(): AbortSignal {
    return this.#capped.signal;
  }

  add(turn: TurnRecord): void {
    const turns = [...this.turnsOf(turn.conversation), turn];
    this.#turns.set(turn.conversation, turns);
    this.#watches.get(turn.conversation)?.spent(costOf(turns));
    this.#nanos += toNanos(turn.cost_usd);
    if (this.#cap === undefined) return;
    // An executor may be free to name its advisor's model, so not every price can be checked beforehand.
    if (!hasPrices(turn)) this.#capped.abort("unpriced" satisfies EvalStop);
    if (this.usd >= this.#cap) this.#capped.abort("cap" satisfies EvalStop);
  }

  /** Holds a conversation to a trial's caps. */
  watch(conversation: string, caps: CapWatch): void {
    this.#watches.set(conversation, caps);
  }

  turnsOf(conversation: string | undefined): readonly TurnRecord[] {
    return this.#turns.get(conversation) ?? [];
  }

  /** What a finished conversation used. Its records are then let go. */
  close(conversation: string | undefined) {
    const turns = this.turnsOf(conversation);
    this.#watches.delete(conversation);
    this.#turns.delete(conversation);
    const consultations = turns.flatMap((turn) => turn.consultations).filter(({ dispatched }) => dispatched);
    return {
      cost_usd: costOf(turns),
      cost_complete: turns.every((turn) => turn.cost_complete),
      priced: turns.every(hasPrices),
      consultations: consultations.length,
      failed_consultations: consultations.filter(({ status }) => status === "error").length,
    };
  }
}
