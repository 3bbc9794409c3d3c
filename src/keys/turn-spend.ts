import { setTimeout as sleep } from "node:timers/promises";
import { Fault } from "../core/fault.ts";
import { type KeyBudget, periodNow } from "./caller.ts";
import type { Account, KeyReservation, Reservations } from "./reservations.ts";

/** How long a turn that has not begun waits for room, before its client is told to try again. */
const PATIENCE_MS = 5000;
const POLL_MS = 150;

export type TurnSpendOptions = {
  readonly owner: string;
  readonly budget: KeyBudget;
  readonly signal: AbortSignal;
  /** What the turn has cost so far, in nanodollars. */
  cost(): number;
};

/**
 * One turn's use of its key's budget. Each call to a model reserves the most that it can cost, and may start while all
 * that other turns have spent and reserved is under the budget. So racing turns overrun it by one turn at most.
 */
export class TurnSpend {
  readonly #reservations: Reservations;
  readonly #options: TurnSpendOptions;
  readonly #account: Account;
  /** Made when the turn was admitted, for its first call. */
  #spare?: KeyReservation;
  /** Those of calls that are over, which the key's spend still holds in place of their cost. */
  #finished: KeyReservation[] = [];
  #charged = 0;

  constructor(reservations: Reservations, options: TurnSpendOptions) {
    this.#reservations = reservations;
    this.#options = options;
    this.#account = { owner: options.owner, period: periodNow(options.budget.period) };
  }

  /** Throws `budget_exceeded` if the budget is spent, and `rate_limited` if other turns go on holding the rest. */
  async admit(estimate: number): Promise<void> {
    this.#spare = await this.#waitForRoom(estimate, Date.now() + PATIENCE_MS);
  }

  /**
   * Waits for as long as it takes, since the turn has paid for work already. Throws `budget_exceeded` if other turns
   * have spent the budget. Call the function that it gives once the call's cost is known.
   */
  async reserve(estimate: number): Promise<() => void> {
    if (this.#spare && this.#spare.estimate < this.#bounded(estimate)) this.#dropSpare();
    const spare = this.#spare;
    this.#spare = undefined;
    const reservation = spare ?? (await this.#waitForRoom(estimate, Infinity));
    return () => void this.#finished.push(reservation);
  }

  /** Charges the key with the cost so far, in place of the finished calls' reservations. It joins a group commit. */
  async settle(cost = this.#options.cost()): Promise<void> {
    const [finished, unpaid] = [this.#finished.splice(0), cost - this.#charged];
    if (!finished.length && !unpaid) return;
    this.#charged += unpaid;
    await this.#reservations.settle({ ...this.#account, finished, cost: unpaid }).catch((error) => {
      this.#finished.push(...finished);
      this.#charged -= unpaid;
      throw error;
    });
  }

  /** Settles for the last time. */
  close(): Promise<void> {
    this.#dropSpare();
    return this.settle();
  }

  /** The same for a turn whose reported cost can't be believed. */
  closeAtEstimate(): Promise<void> {
    this.#dropSpare();
    return this.settle(this.#finished.reduce((sum, { estimate }) => sum + estimate, this.#charged));
  }

  #dropSpare(): void {
    if (this.#spare) this.#finished.push(this.#spare);
    this.#spare = undefined;
  }

  /** No reservation needs to be larger than the budget, and an absurd output cap must not overflow the sum. */
  #bounded(estimate: number): number {
    return Math.min(estimate, this.#options.budget.nanos);
  }

  async #waitForRoom(estimate: number, deadline: number): Promise<KeyReservation> {
    const { budget, signal } = this.#options;
    for (;;) {
      await this.settle();
      const reservation = await this.#reservations.reserve(
        this.#account,
        budget,
        this.#bounded(estimate),
        this.#charged,
      );
      if (reservation) return reservation;
      if (Date.now() >= deadline) {
        const message = "What is left of this key's budget is reserved by its requests in flight. Try again shortly.";
        throw new Fault("rate_limited", message, { retryAfterMs: 2000 });
      }
      await sleep(POLL_MS);
      signal.throwIfAborted();
    }
  }
}
