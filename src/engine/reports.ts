// The ledger as an operator reads it: keys are asked for by name or id, and shown with their names.
import { setImmediate as nextTick } from "node:timers/promises";
import { check } from "../core/check.ts";
import type { KeyNames } from "../keys/names.ts";
import type { ListedTurn, TurnRecord } from "../ledger/records.ts";
import { type AnyUsageSummary, summariseUsage } from "../ledger/sums/summary.ts";
import { summaryQuery } from "../ledger/sums/summary-query.ts";
import { turnFilter } from "../ledger/turns/turns.ts";
import type { Engine } from "./engine.ts";

const EXPORT_PAGE = 500;

export async function reportUsage({ store, keys }: Engine, given: unknown): Promise<AnyUsageSummary> {
  const query = check(summaryQuery, given);
  const names = await keys.names();
  return summariseUsage(store, { ...query, key: names.ownerFor(query.key) }, (id) => names.labelOf(id));
}

const named =
  (names: KeyNames) =>
  (turn: TurnRecord): ListedTurn => ({ ...turn, key_name: names.labelOf(turn.key) });

export async function reportTurn({ turns, keys }: Engine, id: string): Promise<ListedTurn> {
  return named(await keys.names())(await turns.get(id));
}

/** Checks a filter, and returns the function that reads a page of the turns that it matches. */
async function turnReader({ turns, keys }: Engine, given: unknown) {
  const filter = check(turnFilter, given);
  const names = await keys.names();
  const key = names.ownerFor(filter.key);
  return async (page?: { limit: number; before?: string }) =>
    (await turns.list({ ...filter, key, ...page })).map(named(names));
}

export const reportTurns = async (engine: Engine, filter: unknown): Promise<ListedTurn[]> =>
  (await turnReader(engine, filter))();

/** All the turns that match, newest first. A bad filter is refused before any page is read. */
export async function reportAllTurns(
  engine: Engine,
  filter: unknown,
  most = Infinity,
): Promise<AsyncIterable<ListedTurn[]>> {
  const read = await turnReader(engine, filter);
  async function* pages() {
    let from = {};
    for (let left = most; left > 0; left -= EXPORT_PAGE) {
      const page = await read({ limit: Math.min(left, EXPORT_PAGE), ...from });
      yield page;
      if (page.length < EXPORT_PAGE) return;
      from = { before: page.at(-1)?.id };
      // SQLite answers without waiting, so requests would otherwise get no turn.
      await nextTick();
    }
  }
  return pages();
}
