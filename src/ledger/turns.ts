import * as z from "zod";
import { Fault } from "../core/fault.ts";
import type { Db, Store } from "../store/store.ts";
import { withContent } from "./content.ts";
import type { TurnRecord } from "./records.ts";

const moment = z.union(
  [z.iso.date(), z.iso.datetime({ offset: true })],
  "expected a date such as 2027-01-31, or an ISO time",
);

export const turnFilter = z.strictObject({
  limit: z.coerce.number().int().min(1).max(1000).default(50),
  /** Turns older than the one with this id: the next page. */
  before: z.string().optional(),
  since: moment.optional(),
  until: moment.optional(),
  route: z.string().optional(),
  model: z.string().optional(),
  key: z.string().optional(),
  conversation: z.string().optional(),
  status: z.enum(["ok", "error", "aborted"]).optional(),
  consulted: z.stringbool().optional(),
});
export type TurnFilter = z.infer<typeof turnFilter>;

const DAY_MS = 86_400_000;

/** Reads the ledger's turns. Content older than `contentMs` is left out, pruned yet or not. */
export class Turns {
  readonly #store: Store;
  readonly #contentMs: number;

  constructor(store: Store, contentMs: number) {
    this.#store = store;
    this.#contentMs = contentMs;
  }

  async get(id: string): Promise<TurnRecord> {
    const [turn] = await this.#find({ limit: 1 }, id);
    if (!turn) throw new Fault("not_found", `No turn has the id ${JSON.stringify(id.slice(0, 100))}.`);
    return turn;
  }

  /** Newest first. */
  list(filter: TurnFilter): Promise<TurnRecord[]> {
    return this.#find(filter);
  }

  async #find(filter: TurnFilter, id?: string): Promise<TurnRecord[]> {
    const rows = await this.#store.use((db) =>
      db
        .selectFrom("turns")
        .leftJoin("turn_content", "turn_content.id", "turns.id")
        .select(["record", "content", "turns.at"])
        .where("turns.id", "in", matching(db, filter, id))
        .orderBy("turns.id", "desc")
        .execute(),
    );
    return rows.map(({ record, content, at }) => {
      const turn: TurnRecord = JSON.parse(record);
      return content && at + this.#contentMs > Date.now() ? withContent(turn, JSON.parse(content)) : turn;
    });
  }
}

/** The ids are found first and alone, so that the search can stay inside an index and read no records. */
function matching(db: Db, filter: TurnFilter, id: string | undefined) {
  const { limit, before, since, until, route, model, key: owner, conversation, status, consulted } = filter;
  let query = db
    .selectFrom("turns")
    .select("id")
    .where((eb) => eb.and({ id, route, model, owner, conversation, status }));
  if (before) query = query.where("id", "<", before);
  if (since) query = query.where("at", ">=", Date.parse(since));
  // A bare date includes its whole day.
  if (until) query = query.where("at", "<", Date.parse(until) + (until.includes("T") ? 0 : DAY_MS));
  if (consulted !== undefined) query = query.where("consultations", consulted ? ">" : "=", 0);
  return query.orderBy("id", "desc").limit(limit);
}
