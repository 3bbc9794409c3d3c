import { asFault } from "../core/fault.ts";
import type { KeyReservation, Reservations } from "../keys/reservations.ts";
import { turnInserter } from "../ledger/insert-turns.ts";
import type { TurnRecord } from "../ledger/records.ts";
import { toNanos } from "../models/prices.ts";
import type { Store } from "../store/store.ts";

type PendingTurn = { readonly turn: TurnRecord; readonly reservation?: KeyReservation };

const RETRY_MS = 1000;

/** For a turn whose figures the database won't take, such as an absurd token count. Its key is charged the estimate. */
const withoutFigures = (turn: TurnRecord): TurnRecord => ({
  ...turn,
  iterations: [],
  cost_usd: 0,
  cost_complete: false,
  advisor_only_cost_usd: undefined,
});

/**
 * Writes each turn to the ledger and to its key's spend, in one transaction. What can't be written is kept, and no
 * new turn is admitted until it has been, so a failing store neither loses spend nor lets it mount unrecorded.
 */
export class LedgerWriter {
  readonly #store: Store;
  readonly #record: (turn: TurnRecord) => Promise<void>;
  readonly #reservations: Reservations;
  readonly #backlog = new Set<PendingTurn>();
  #catchingUp?: Promise<void>;
  #retrying?: NodeJS.Timeout;

  constructor(store: Store, reservations: Reservations, storesContent: boolean) {
    this.#store = store;
    this.#record = turnInserter(store, storesContent);
    this.#reservations = reservations;
  }

  /** The turns that have yet to be written. */
  get unwritten(): TurnRecord[] {
    return [...this.#backlog].map(({ turn }) => turn);
  }

  async book(turn: TurnRecord, reservation?: KeyReservation): Promise<void> {
    try {
      await this.#write({ turn, reservation });
    } catch (error) {
      const { code, status, message } = asFault(error);
      // Its client gets an error in place of the answer.
      this.#backlog.add({
        turn: turn.error ? turn : { ...turn, status: "error", error: { code, status, message } },
        reservation,
      });
      this.#retrySoon();
      throw error;
    }
  }

  /** Takes on what `other` has yet to write, so that it can close. */
  takeOver(other: LedgerWriter): void {
    for (const booking of other.#backlog) this.#backlog.add(booking);
    other.#backlog.clear();
    if (this.#backlog.size) this.#retrySoon();
  }

  /** Writes the backlog, if there is one. Rejects while the store is still failing. */
  catchUp(): Promise<void> | undefined {
    if (!this.#backlog.size) return undefined;
    this.#catchingUp ??= this.#writeBacklog().finally(() => {
      this.#catchingUp = undefined;
    });
    return this.#catchingUp;
  }

  async #writeBacklog(): Promise<void> {
    const bookings = [...this.#backlog];
    const ids = bookings.map(({ turn }) => turn.id);
    // A commit can succeed and its acknowledgement still be lost.
    const found = await this.#store.use((db) =>
      db.selectFrom("turns").select("id").where(this.#store.oneOf("id", ids)).execute(),
    );
    const written = new Set(found.map(({ id }) => id));
    const write = (booking: PendingTurn) =>
      this.#write(booking).catch((error) => {
        if (!this.#store.refuses(error)) throw error;
        const { turn, reservation } = booking;
        return this.#write({ turn: withoutFigures(turn), reservation }, reservation?.estimate);
      });
    await Promise.all(bookings.filter(({ turn }) => !written.has(turn.id)).map(write));
    for (const booking of bookings) this.#backlog.delete(booking);
  }

  /** The backlog is only in memory, so it must not wait for the next request. */
  #retrySoon(): void {
    this.#retrying ??= setTimeout(async () => {
      if (this.#store.closed) return;
      await this.catchUp()?.catch(() => {});
      this.#retrying = undefined;
      if (this.#backlog.size) this.#retrySoon();
    }, RETRY_MS).unref();
  }

  #write({ turn, reservation }: PendingTurn, cost = toNanos(turn.cost_usd)): Promise<unknown> {
    return this.#store.together(() =>
      Promise.all([this.#record(turn), reservation && this.#reservations.settle(reservation, cost)]),
    );
  }
}
