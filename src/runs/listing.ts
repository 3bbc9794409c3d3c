import { setImmediate as nextTick } from "node:timers/promises";
import * as z from "zod";
import { stringifyExact } from "../core/exact-json.ts";
import type { Journal, Scope } from "./journal.ts";
import { RUN_STATUSES } from "./status.ts";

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
export type RunFilter = z.infer<typeof runFilter>;

/** The ids of the runs that match, newest first. */
export async function findRuns(journal: Journal, filter: RunFilter, scope: Scope): Promise<string[]> {
  const wanted = filter.search?.toLowerCase();
  if (!wanted) return journal.list(filter, scope);
  const found: string[] = [];
  for (let { before } = filter; found.length < filter.limit; await nextTick()) {
    const ids = await journal.list({ ...filter, before, limit: SEARCH_BATCH }, scope);
    if (!ids.length) break;
    for (const [id, { agent, task, metadata = {} }] of await journal.firstFacts(ids))
      if ([id, agent, task, stringifyExact(metadata)].join("\n").toLowerCase().includes(wanted)) found.push(id);
    before = ids.at(-1);
  }
  return found.slice(0, filter.limit);
}
