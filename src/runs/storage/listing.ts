import { setImmediate as nextTick } from "node:timers/promises";
import * as z from "zod";
import { parseExact, stringifyExact } from "../../core/exact-json.ts";
import type { Store } from "../../store/store.ts";
import { ENDED } from "../../store/tables.ts";
import type { FactOf } from "../state/facts.ts";
import { RUN_STATUSES } from "../state/status.ts";
import type { Scope } from "./journal.ts";

/** Other requests get a turn between batches. */
const SEARCH_BATCH = 200;

export const runFilter = z.strictObject({
  status: z.enum(["unfinished", ...RUN_STATUSES]).optional(),
  /** A run's id, for the page that follows it. */
  before: z.string().max(100).optional(),
  /** Text in a run's id, agent, task or metadata, in any case. */
  search: z.string().trim().max(200).optional(),
  limit: z.coerce.number().int().min(1).max(1000).default(20),
});
type RunFilter = z.infer<typeof runFilter>;

/** The ids of the runs that match, newest first. */
export async function findRuns(store: Store, filter: RunFilter, scope: Scope): Promise<string[]> {
  const wanted = filter.search?.toLowerCase();
  if (!wanted) return pageOfIds(store, filter, scope);
  const found: string[] = [];
  for (let { before } = filter; found.length < filter.limit; await nextTick()) {
    const ids = await pageOfIds(store, { ...filter, before, limit: SEARCH_BATCH }, scope);
    if (!ids.length) break;
    for (const [id, { agent, task, metadata = {} }] of await firstFacts(store, ids))
      if ([id, agent, task, stringifyExact(metadata)].join("\n").toLowerCase().includes(wanted)) found.push(id);
    before = ids.at(-1);
  }
  return found.slice(0, filter.limit);
}

/** Ids, newest first. */
async function pageOfIds(
  store: Store,
  { status, before, limit }: Omit<RunFilter, "search">,
  scope: Scope,
): Promise<string[]> {
  const rows = await store.use((db) =>
    db
      .selectFrom("runs")
      .select("id")
      .$if(Boolean(before), (query) => query.where("id", "<", String(before)))
      .where((eb) => eb.and({ ...scope }))
      .where((eb) => (status === "unfinished" ? eb("status", "not in", ENDED) : eb.and({ status })))
      .orderBy("id", "desc")
      .limit(limit)
      .execute(),
  );
  return rows.map(({ id }) => id);
}

/** How each of these runs was started, newest first. */
async function firstFacts(store: Store, ids: readonly string[]): Promise<[string, FactOf<"started">][]> {
  const rows = await store.use((db) =>
    db
      .selectFrom("journal")
      .select(["run", "entry"])
      .where(store.oneOf("run", ids))
      .where("seq", "=", 1)
      .orderBy("run", "desc")
      .execute(),
  );
  return rows.map(({ run, entry }) => [run, parseExact(entry) as FactOf<"started">]);
}
