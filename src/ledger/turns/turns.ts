import { sql } from "kysely";
import * as z from "zod";
import { Fault } from "../../core/fault.ts";
import { DAY_MS } from "../../core/time.ts";
import type { Db, Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import { storedNamesOf } from "../conversation-names.ts";
import type { TurnRecord } from "../records.ts";
import { withContent } from "./content.ts";

const moment = z.union(
  [z.iso.date(), z.iso.datetime({ offset: true })],
  "expected a date such as 2027-01-31, or an ISO time",
);

export const turnFilter = z.strictObject({
  limit: z.coerce.number().int().min(1).max(1000).default(50),
  /** Turns older than the one with this id: the next page. */
  before: z.string().optional(),
  id: z.string().optional(),
  since: moment.optional(),
  until: moment.optional(),
  route: z.string().optional(),
  model: z.string().optional(),
  key: z.string().optional(),
  conversation: z.string().optional(),
  status: z.enum(["ok", "error", "aborted"]).optional(),
  consulted: z.stringbool().optional(),
  fallback: z.stringbool().optional(),
});
export type TurnFilter = z.infer<typeof turnFilter>;

/** Reads the ledger's turns. Content older than `contentMs` is left out, pruned yet or not. */
export class Turns {
  readonly #store: Store;
  readonly #contentMs: number;

  constructor(store: Store, contentMs: number) {
    this.#store = store;
    this.#contentMs = contentMs;
  }

  async get(id: string): Promise<TurnRecord> {
    const [turn] = await this.#find((db) => matching(db, { limit: 1, id }));
    if (!turn) throw new Fault("not_found", `No turn has the id ${JSON.stringify(id.slice(0, 100))}.`);
    return turn;
  }

  /** Newest first. */
  list(filter: TurnFilter): Promise<TurnRecord[]> {
    return this.#find((db) => matching(db, filter));
  }

  /** A conversation's latest turns in which a consultation was asked for, granted or not. Newest first. */
  consultingIn(owner: string, conversation: string, limit: number): Promise<TurnRecord[]> {
    return this.#find((db) =>
      matching(db, { key: owner, conversation, limit }).where((eb) =>
        eb.or([eb("consultations", ">", 0), eb("record", "like", '%"dispatched":false%')]),
      ),
    );
  }

  /** Undefined for a conversation that has no turn yet. */
  totalsOf(owner: string, conversation: string): Promise<Tables["conversation_usage"] | undefined> {
    return this.#store.use((db) =>
      db
        .selectFrom("conversation_usage")
        .selectAll()
        .where((eb) => eb.and({ conversation, owner }))
        .executeTakeFirst(),
    );
  }

  async #find(ids: (db: Db) => ReturnType<typeof matching>): Promise<TurnRecord[]> {
    const rows = await this.#store.use((db) =>
      db
        .selectFrom("turns")
        .leftJoin("turn_content", "turn_content.id", "turns.id")
        .select(["record", "content", "turns.at"])
        .where("turns.id", "in", ids(db))
        .orderBy("turns.at", "desc")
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
function matching(db: Db, filter: TurnFilter) {
  const {
    limit,
    before,
    id,
    since,
    until,
    route,
    model,
    key: owner,
    conversation,
    status,
    consulted,
    fallback,
  } = filter;
  let query = db
    .selectFrom("turns")
    .select("id")
    .where((eb) => eb.and({ id, route, model, owner, status }));
  if (conversation !== undefined) query = query.where("conversation", "in", storedNamesOf(conversation));
  if (before) query = query.where(sql<boolean>`(at, id) < (select at, id from turns where id = ${before})`);
  if (since) query = query.where("at", ">=", Date.parse(since));
  // A bare date includes its whole day.
  if (until) query = query.where("at", "<", Date.parse(until) + (until.includes("T") ? 0 : DAY_MS));
  if (consulted !== undefined) query = query.where("consultations", consulted ? ">" : "=", 0);
  if (fallback !== undefined) query = query.where("fallback", "=", Number(fallback));
  return query.orderBy("at", "desc").orderBy("id", "desc").limit(limit);
}
