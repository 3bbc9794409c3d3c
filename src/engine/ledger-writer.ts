import { asFault } from "../core/fault.ts";
import type { Caller } from "../keys/caller.ts";
import type { TurnSpend } from "../keys/turn-spend.ts";
import type { TurnRecord } from "../ledger/records.ts";
import { turnInserter } from "../ledger/turns/insert-turns.ts";
import { type OpenTurn, OpenTurns, type TurnCloser } from "../ledger/turns/open-turns.ts";
import type { Retention } from "../store/retention.ts";
import type { Store } from "../store/store.ts";

type PendingTurn = {
  readonly turn: TurnRecord;
  readonly caller?: Caller;
  readonly spend?: TurnSpend;
  readonly close?: TurnCloser;
};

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
  readonly #open: OpenTurns;
  readonly #record: (pending: PendingTurn) => Promise<void>;
  readonly #recover: (nothing: undefined) => Promise<void>;
  readonly #onWritten?: (caller: Caller) => void;
  readonly #backlog = new Set<PendingTurn>();
  #catchingUp?: Promise<void>;
  #retrying?: NodeJS.Timeout;

  /** `onWritten` hears whose turn has reached the ledger, at its first try or a later one. */
  constructor(store: Store, retention: Retention, onWritten?: (caller: Caller) => void) {
    this.#onWritten = onWritten;
    this.#store = store;
    this.#open = new OpenTurns(store, retention.content);
    const insert = turnInserter(store, retention);
    this.#record = store.grouped(async (db, pending) => {
      const turns: TurnRecord[] = [];
      for (const { turn, close } of pending) turns.push(close ? await close(db, turn) : turn);
      await insert(db, turns);
    });
    this.#recover = store.grouped(async (db) => insert(db, await this.#open.takeAbandoned(db)));
  }

  /** The turns that have yet to be written. */
  get unwritten(): TurnRecord[] {
    return [...this.#backlog].map(({ turn }) => turn);
  }

  /** Keeps what a turn is billed safe from a crash. Returns the function that books it, which must be called once. */
  begin(id: string, open: OpenTurn, caller: Caller, spend?: TurnSpend): (turn: TurnRecord) => Promise<void> {
    const end = this.#open.track(id, open);
    return (turn) => this.#book({ turn, caller, spend, close: end() });
  }

  /** Books a turn that is over. */
  book(turn: TurnRecord): Promise<void> {
    return this.#book({ turn });
  }

  /** Books what the turns of a process that has died had been billed. */
  async recover(): Promise<void> {
    if (await this.#open.anyAbandoned()) await this.#recover(undefined);
  }

  async #book(pending: PendingTurn): Promise<void> {
    try {
      await this.#write(pending);
      if (pending.caller) this.#onWritten?.(pending.caller);
    } catch (error) {
      const { turn } = pending;
      const { code, status, message } = asFault(error);
      // Its client gets an error in place of the answer.
      this.#backlog.add({
        ...pending,
        turn: turn.error ? turn : { ...turn, status: "error", error: { code, status, message } },
      });
      this.#retrySoon();
      throw error;
    }
  }

  /** Takes on what `other` has yet to write, so that it can close. */
  takeOver(other: LedgerWriter): void {
    for (const pending of other.#backlog) this.#backlog.add(pending);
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
    const backlog = [...this.#backlog];
    const ids = backlog.map(({ turn }) => turn.id);
    // A commit can succeed and its acknowledgement still be lost.
    const found = await this.#store.use((db) =>
      db.selectFrom("turns").select("id").where(this.#store.oneOf("id", ids)).execute(),
    );
    const written = new Set(found.map(({ id }) => id));
    const write = (pending: PendingTurn) =>
      this.#write(pending).catch((error) => {
        if (!this.#store.isBadRow(error)) throw error;
        return this.#write({ ...pending, turn: withoutFigures(pending.turn) }, () => pending.spend?.closeAtEstimate());
      });
    await Promise.all(backlog.filter(({ turn }) => !written.has(turn.id)).map(write));
    for (const pending of backlog) {
      this.#backlog.delete(pending);
      if (pending.caller) this.#onWritten?.(pending.caller);
    }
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

  #write(pending: PendingTurn, charge = () => pending.spend?.close()): Promise<unknown> {
    return this.#store.together(() => Promise.all([this.#record(pending), charge()]));
  }
}
