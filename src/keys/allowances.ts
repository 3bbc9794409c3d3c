import { sql } from "kysely";
import { Fault } from "../core/fault.ts";
import { toUsd } from "../models/prices.ts";
import type { Db, Store } from "../store/store.ts";
import { type Caller, periodNow } from "./caller.ts";

const MINUTE_MS = 60_000;

/** What a turn has set aside of its key's budget, in nanodollars. */
export type Hold = { readonly owner: string; readonly period: string; readonly estimate: number };

/** Counts a request against its key's rate. Each test is one statement with its count, so racing replicas are safe. */
export async function countRequest(store: Store, { owner, rpm }: Caller): Promise<void> {
  if (rpm === undefined) return;
  const now = Date.now();
  const lapsed = sql`window_at <= ${now - MINUTE_MS}`;
  const { window_at, window_count } = await store.use((db) =>
    db
      .updateTable("keys")
      .set({
        window_at: sql`case when ${lapsed} then ${now} else window_at end`,
        window_count: sql`case when ${lapsed} then 1 else window_count + 1 end`,
      })
      .where("id", "=", owner)
      .returning(["window_at", "window_count"])
      .executeTakeFirstOrThrow(),
  );
  if (window_count <= rpm) return;
  throw new Fault("rate_limited", `This key is limited to ${rpm} requests a minute.`, {
    retryAfterMs: window_at + MINUTE_MS - now,
  });
}

/** Throws `budget_exceeded` if a turn would be refused now. For work whose turns come later, such as a run. */
export async function checkBudget(store: Store, { owner, budget }: Caller): Promise<void> {
  if (budget) await reserve(store, owner, budget, 0);
}

/** Admits a turn while what is spent and reserved is under the budget. Throws `budget_exceeded` otherwise. */
export async function reserve(
  store: Store,
  owner: string,
  budget: NonNullable<Caller["budget"]>,
  estimate: number,
): Promise<Hold> {
  const period = periodNow(budget.period);
  const add = (db: Db) =>
    db
      .insertInto("key_spend")
      .values({ owner, period, spent: estimate })
      .onConflict((conflict) =>
        conflict
          .columns(["owner", "period"])
          .doUpdateSet({ spent: sql`key_spend.spent + ${estimate}` })
          .where("key_spend.spent", "<", budget.nanos),
      )
      .executeTakeFirst();
  if (budget.nanos > 0 && (await store.use(add)).numInsertedOrUpdatedRows) return { owner, period, estimate };
  throw new Fault(
    "budget_exceeded",
    `This key's ${budget.period} budget of $${toUsd(budget.nanos)} is spent, or reserved by requests in flight.`,
  );
}

/** Puts a turn's real cost in place of its estimate. */
export async function settle(db: Db, { owner, period, estimate }: Hold, cost: number): Promise<void> {
  await db
    .updateTable("key_spend")
    .set({ spent: sql`spent + ${cost - estimate}` })
    .where((eb) => eb.and({ owner, period }))
    .execute();
}
