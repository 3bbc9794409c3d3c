import { isDeepStrictEqual } from "node:util";
import { newId } from "../../core/ids.ts";
import { toNanos, toUsd } from "../../models/prices.ts";
import { LEASE_MS, RENEW_MS } from "../../store/leases.ts";
import type { Db, Store } from "../../store/store.ts";
import type { TurnRecord } from "../records.ts";
import { splitContent } from "./content.ts";

/** A turn in flight, as far as the ledger needs to know it. */
export type OpenTurn = {
  /** Grows whenever there is more to record. Zero while nothing has been billed. */
  progress(): number;
  /** The record that the turn would leave if its process died now. */
  record(): TurnRecord;
  /** Queues whatever must be committed along with that record. */
  alongside?(): Promise<void> | undefined;
};

type Tracked = {
  /** Cleared when it is over. V8 keeps a Map's old tables until a full collection, and a turn holds its whole request. */
  turn?: OpenTurn;
  progress: number;
  savedAt: number;
  /** What its row holds: in the open transaction, and once that is committed. */
  writing?: TurnRecord;
  saved?: TurnRecord;
  /** What another process put in the ledger, having taken this one for dead. */
  recovered?: TurnRecord;
};

/** Most turns are over this soon after their first bill, and never need a row. */
const SAVE_MS = 200;

/** Saves what turns in flight have been billed so far, so that it reaches the ledger even if their process dies. */
export class OpenTurns {
  readonly #store: Store;
  readonly #tracked = new Map<string, Tracked>();
  readonly #save: (entry: { tracked: Tracked; record: TurnRecord }) => Promise<void>;
  #timer?: NodeJS.Timeout;

  constructor(store: Store, storesContent: boolean) {
    this.#store = store;
    this.#save = store.grouped(async (db, entries) => {
      for (const { tracked, record } of entries) {
        if (!this.#tracked.has(record.id)) continue;
        const rest = await this.#takeBack(db, tracked, record);
        const kept = storesContent ? rest : splitContent(rest).record;
        await db
          .insertInto("open_turns")
          .values({ id: record.id, at: Date.now(), record: JSON.stringify(kept) })
          .execute();
        tracked.writing = record;
      }
    });
  }

  /** Returns the function to call when the turn is over. */
  track(id: string, turn: OpenTurn): () => TurnCloser {
    const tracked: Tracked = { turn, progress: 0, savedAt: 0 };
    this.#tracked.set(id, tracked);
    this.#timer ??= setInterval(() => this.#saveDue(), SAVE_MS).unref();
    return () => {
      this.#tracked.delete(id);
      tracked.turn = undefined;
      return (db, record) => (tracked.savedAt ? this.#takeBack(db, tracked, record) : record);
    };
  }

  /** Whether any turn's process has stopped renewing it. It only reads. */
  async anyAbandoned(): Promise<boolean> {
    const abandoned = (db: Db) =>
      db
        .selectFrom("open_turns")
        .select("id")
        .where("at", "<", Date.now() - LEASE_MS);
    return (await this.#store.use((db) => abandoned(db).limit(1).execute())).length > 0;
  }

  /** Removes those turns, and gives the records to enter for them. They get ids of their own, in case one goes on. */
  async takeAbandoned(db: Db): Promise<TurnRecord[]> {
    const rows = await db
      .deleteFrom("open_turns")
      .where("at", "<", Date.now() - LEASE_MS)
      .where((eb) => eb.not(this.#store.oneOf("id", [...this.#tracked.keys()])))
      .returning("record")
      .execute();
    return rows.map(({ record }) => ({ ...JSON.parse(record), id: newId("turn") }));
  }

  #saveDue(): void {
    if (!this.#tracked.size || this.#store.closed) {
      clearInterval(this.#timer);
      this.#timer = undefined;
      return;
    }
    for (const tracked of this.#tracked.values()) {
      const { turn } = tracked;
      const progress = turn?.progress();
      if (!turn || !progress || (progress === tracked.progress && Date.now() - tracked.savedAt < RENEW_MS)) continue;
      const record = turn.record();
      Object.assign(tracked, { progress, savedAt: Date.now() });
      this.#store
        .together(() => Promise.all([this.#save({ tracked, record }), turn.alongside?.()]))
        // A failing store is reported when the turn ends, and until then this is tried again with each renewal.
        .then(
          () => (tracked.saved = tracked.writing),
          () => {},
        );
    }
  }

  /** Deletes a turn's row, and gives as much of its record as is not in the ledger yet. */
  async #takeBack(db: Db, tracked: Tracked, record: TurnRecord): Promise<TurnRecord> {
    const { numDeletedRows } = await db.deleteFrom("open_turns").where("id", "=", record.id).executeTakeFirst();
    if (!numDeletedRows) tracked.recovered = tracked.saved;
    return tracked.recovered ? without(record, tracked.recovered) : record;
  }
}

/** Ends a turn's tracking within the transaction that enters it in the ledger, and gives the record to enter. */
export type TurnCloser = (db: Db, record: TurnRecord) => TurnRecord | Promise<TurnRecord>;

function without(record: TurnRecord, entered: TurnRecord): TurnRecord {
  const others = <T>(all: readonly T[], known: readonly T[]) =>
    all.filter((each) => !known.some((one) => isDeepStrictEqual(one, each)));
  return {
    ...record,
    cost_usd: toUsd(toNanos(record.cost_usd) - toNanos(entered.cost_usd)),
    advisor_only_cost_usd: undefined,
    iterations: others(record.iterations, entered.iterations),
    consultations: others(record.consultations, entered.consultations),
    failed_attempts: others(record.failed_attempts, entered.failed_attempts),
  };
}
