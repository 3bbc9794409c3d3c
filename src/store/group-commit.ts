import { setImmediate as nextTick } from "node:timers/promises";
import type { Db } from "./backend.ts";

export type GroupedWrite<T> = (db: Db, items: readonly T[]) => Promise<void>;
type Transact = (work: (db: Db) => Promise<void>) => Promise<void>;

/** Items that are committed all or none. */
type Unit = { write: GroupedWrite<never>; item: unknown; resolve(): void; reject(error: unknown): void }[];

/** Lets many small writes share a transaction. A row that the database refuses fails only its own unit. */
export class GroupCommit {
  readonly #transact: Transact;
  readonly #isBadRow: (error: unknown) => boolean;
  #waiting: Unit[] = [];
  #open?: Unit;
  /** Resolves when all that has been added so far is committed, or has failed. */
  idle: Promise<void> = Promise.resolve();

  constructor(transact: Transact, isBadRow: (error: unknown) => boolean) {
    this.#transact = transact;
    this.#isBadRow = isBadRow;
  }

  add<T>(write: GroupedWrite<T>, item: T): Promise<void> {
    return new Promise((resolve, reject) => (this.#open ?? this.#newUnit()).push({ write, item, resolve, reject }));
  }

  together<T>(queue: () => T): T {
    const outer = this.#open;
    this.#open ??= this.#newUnit();
    try {
      return queue();
    } finally {
      this.#open = outer;
    }
  }

  /** A group gathers for one pass of the event loop, and for as long as the one before it takes. */
  #newUnit(): Unit {
    const unit: Unit = [];
    if (this.#waiting.push(unit) === 1)
      this.idle = this.idle.then(() => nextTick()).then(() => this.#commit(this.#waiting.splice(0)));
    return unit;
  }

  async #commit(units: readonly Unit[]): Promise<void> {
    const entries = units.flat();
    const itemsFor = (write: GroupedWrite<never>) =>
      entries.filter((entry) => entry.write === write).map(({ item }) => item);
    try {
      await this.#transact(async (db) => {
        for (const write of new Set(entries.map((entry) => entry.write))) await write(db, itemsFor(write) as never[]);
      });
      for (const { resolve } of entries) resolve();
    } catch (error) {
      if (units.length > 1 && this.#isBadRow(error)) {
        await this.#commit(units.slice(0, units.length >> 1));
        await this.#commit(units.slice(units.length >> 1));
      } else for (const { reject } of entries) reject(error);
    }
  }
}
