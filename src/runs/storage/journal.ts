import { sql } from "kysely";
import * as z from "zod";
import { check } from "../../core/check.ts";
import { stringifyExact } from "../../core/exact-json.ts";
import { Fault } from "../../core/fault.ts";
import type { Db, Store } from "../../store/store.ts";
import { ENDED, type Tables } from "../../store/tables.ts";
import type { Entry, Fact } from "../state/facts.ts";
import { RunState } from "../state/state.ts";
import { type RunStatus, WORKING } from "../state/status.ts";
import { entryOf, RecentJournals } from "./recent-journals.ts";

export type RunRow = Tables["runs"];

/** What an entry changes in its run's row. */
export type RowUpdate = {
  readonly status: RunStatus;
  /** When a worker should next take the run: at once (0), when its lease or its wait is over, or never (null). */
  readonly wakeAt: number | null;
  readonly lessons?: readonly string[];
  /** The entry must survive a power cut, and not only a crash. */
  readonly sync: boolean;
};

/** Whose runs to look at; by default, everyone's. */
export type Scope = { readonly owner?: string; readonly agent?: string };

export type EntryListener = (run: string, entry: Entry) => void;

/** Moves a run's row on from entry `last`. A null `epoch` is anyone's. */
type Advance = Omit<RunRow, "owner" | "agent" | "epoch"> & { readonly last: number; readonly epoch: number | null };

const OVERDUE_BATCH = 64;

const rowOf = (run: string, entry: Entry): Tables["journal"] => ({ run, seq: entry.seq, entry: stringifyExact(entry) });

/**
 * Runs' journals, and the leases on them. Each claim raises a run's epoch, and a worker can append only at the epoch
 * that it claimed, so one that was thought dead can't write after its successor has begun.
 */
export class Journal {
  readonly #store: Store;
  readonly #listeners: EntryListener[] = [];
  readonly #recent = new RecentJournals((id, after) => this.#rows(id, after));
  readonly #advance: (db: Db, row: Advance) => Promise<unknown[]>;
  readonly #insert: (db: Db, row: Tables["journal"]) => Promise<unknown>;

  constructor(store: Store) {
    this.#store = store;
    this.#advance = store.statement<Advance>((db, { id, last, epoch, lessons, ...changes }) =>
      db
        .updateTable("runs")
        .set({ ...changes, lessons: sql`coalesce(${lessons}, lessons)` })
        .where("id", "=", id)
        .where("seq", "=", last)
        .where("epoch", "=", sql<number>`coalesce(${epoch}, epoch)`)
        .returning("id"),
    );
    this.#insert = store.statement<Tables["journal"]>((db, row) => db.insertInto("journal").values(row));
  }

  /** The listener hears each entry that this process writes, once it is written. It must not throw. */
  observe(listener: EntryListener): void {
    this.#listeners.push(listener);
  }

  async create(
    { id, owner, agent }: Pick<RunRow, "id" | "owner" | "agent">,
    status: RunStatus,
    first: Entry,
  ): Promise<void> {
    await this.#store.transaction(
      async (db) => {
        await db
          .insertInto("runs")
          .values({ id, owner, agent, status, seq: first.seq, epoch: 0, wake_at: 0, at: Date.now(), lessons: null })
          .execute();
        await this.#insert(db, rowOf(id, first));
      },
      { sync: true },
    );
    for (const listener of this.#listeners) listener(id, first);
  }

  /** False if another entry got there first or, given an epoch, the lease has passed to another worker. */
  async append(
    id: string,
    entry: Entry,
    { status, wakeAt, lessons, sync }: RowUpdate,
    epoch?: number,
  ): Promise<boolean> {
    const advance = {
      id,
      seq: entry.seq,
      last: entry.seq - 1,
      epoch: epoch ?? null,
      status,
      wake_at: wakeAt,
      at: Date.now(),
      lessons: lessons?.length ? JSON.stringify(lessons) : null,
    };
    const appended = await this.#store.transaction(
      async (db) => {
        const advanced = (await this.#advance(db, advance)).length > 0;
        if (advanced) await this.#insert(db, rowOf(id, entry));
        return advanced;
      },
      { sync },
    );
    if (appended) for (const listener of this.#listeners) listener(id, entry);
    return appended;
  }

  /**
   * Appends a fact without a lease, which takes the run from any worker. If the run moves on meanwhile, `factFor` is
   * asked again. It may have nothing to add. The run is left due, unless it has ended with no webhook to tell.
   */
  async appendUnleased(
    id: string,
    factFor: (run: RunState) => Fact | undefined | Promise<Fact>,
    announces: boolean,
  ): Promise<RunState> {
    for (;;) {
      const run = await this.read(id);
      const fact = await factFor(run);
      if (!fact) return run;
      const entry = run.add(fact);
      const wakeAt = run.ending && !announces && !run.start.has_webhook ? null : 0;
      if (await this.append(id, entry, { status: run.status, wakeAt, sync: true })) return run;
    }
  }

  /** Throws `not_found` for a run that doesn't exist, or that isn't `owner`'s. */
  async find(id: string, owner?: string): Promise<RunRow> {
    check(z.string(), id, "id");
    const row = await this.#store.use((db) =>
      db
        .selectFrom("runs")
        .selectAll()
        .where("id", "=", id)
        .where((eb) => eb.and({ owner }))
        .executeTakeFirst(),
    );
    if (!row)
      throw new Fault(
        "not_found",
        `No run has the id ${JSON.stringify(id.slice(0, 100))}. List them with GET /v1/runs, or conferee runs list and the gateway's config.`,
      );
    return row;
  }

  async read(id: string): Promise<RunState> {
    return new RunState(id, await this.#recent.entriesOf(id));
  }

  async entries(id: string, after = 0): Promise<Entry[]> {
    return (await this.#rows(id, after)).map(entryOf);
  }

  async #rows(id: string, after: number): Promise<string[]> {
    const rows = await this.#store.use((db) =>
      db.selectFrom("journal").select("entry").where("run", "=", id).where("seq", ">", after).orderBy("seq").execute(),
    );
    return rows.map(({ entry }) => entry);
  }

  /** The runs of these agents that want a worker. */
  due(agents: readonly string[], limit: number): Promise<RunRow[]> {
    return this.#store.use((db) =>
      db
        .selectFrom("runs")
        .selectAll()
        .where("wake_at", "<=", Date.now())
        .where(this.#store.oneOf("agent", agents))
        .orderBy("wake_at")
        .limit(limit)
        .execute(),
    );
  }

  /** The runs of other agents that have wanted a worker since before `time`, and aren't yet paused for lack of one. */
  overdue(agents: readonly string[], time: number): Promise<RunRow[]> {
    return this.#store.use((db) =>
      db
        .selectFrom("runs")
        .selectAll()
        .where("wake_at", "<=", time)
        .where("at", "<=", time)
        .where((eb) => eb.not(this.#store.oneOf("agent", agents)))
        .where((eb) =>
          eb.or([
            eb("status", "in", [...WORKING, ...ENDED]),
            eb.and([eb("status", "=", "paused"), eb("wake_at", ">", 0)]),
          ]),
        )
        .limit(OVERDUE_BATCH)
        .execute(),
    );
  }

  /** The new epoch, or undefined if the run isn't due or another worker was quicker. */
  async claim(id: string, until: number): Promise<number | undefined> {
    const claimed = await this.#store.use((db) =>
      db
        .updateTable("runs")
        .set((eb) => ({ epoch: eb("epoch", "+", 1), wake_at: until }))
        .where("id", "=", id)
        .where("wake_at", "<=", Date.now())
        .returning("epoch")
        .executeTakeFirst(),
    );
    return claimed?.epoch;
  }

  /** Sets when the run is next due. False if this worker has lost it, or has missed an entry. */
  async hold(id: string, epoch: number, seq: number, wakeAt: number | null): Promise<boolean> {
    const { numUpdatedRows } = await this.#store.use((db) =>
      db
        .updateTable("runs")
        .set({ wake_at: wakeAt })
        .where((eb) => eb.and({ id, epoch, seq }))
        .executeTakeFirst(),
    );
    return numUpdatedRows > 0;
  }
}
