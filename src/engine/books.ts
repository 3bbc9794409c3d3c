import { asFault } from "../core/fault.ts";
import { type Hold, settle } from "../keys/allowances.ts";
import { ledgerWriter } from "../ledger/ledger.ts";
import type { TurnRecord } from "../ledger/records.ts";
import { toNanos } from "../models/prices.ts";
import type { Store } from "../store/store.ts";

type Booking = { readonly turn: TurnRecord; readonly hold?: Hold };

/**
 * Writes each turn to the ledger and to its key's spend, in one transaction. What can't be written is kept, and no
 * new turn is admitted until it has been, so a failing store neither loses spend nor lets it mount unrecorded.
 */
export class Books {
  readonly #store: Store;
  readonly #record: (turn: TurnRecord) => Promise<void>;
  readonly #settle: (entry: { hold: Hold; cost: number }) => Promise<void>;
  readonly #backlog = new Set<Booking>();
  #catchingUp?: Promise<void>;

  constructor(store: Store, storesContent: boolean) {
    this.#store = store;
    this.#record = ledgerWriter(store, storesContent);
    this.#settle = store.grouped(async (db, entries) => {
      for (const { hold, cost } of entries) await settle(db, hold, cost);
    });
  }

  /** The turns that have yet to be written. */
  get unwritten(): TurnRecord[] {
    return [...this.#backlog].map(({ turn }) => turn);
  }

  async book(turn: TurnRecord, hold?: Hold): Promise<void> {
    try {
      await this.#write({ turn, hold });
    } catch (error) {
      const { code, status, message } = asFault(error);
      // Its client gets an error in place of the answer.
      this.#backlog.add({
        turn: turn.error ? turn : { ...turn, status: "error", error: { code, status, message } },
        hold,
      });
      throw error;
    }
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
    await Promise.all(bookings.filter(({ turn }) => !written.has(turn.id)).map((booking) => this.#write(booking)));
    for (const booking of bookings) this.#backlog.delete(booking);
  }

  #write({ turn, hold }: Booking): Promise<unknown> {
    return hold
      ? Promise.all([this.#record(turn), this.#settle({ hold, cost: toNanos(turn.cost_usd) })])
      : this.#record(turn);
  }
}
