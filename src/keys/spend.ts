import { sql } from "kysely";
import type { Db } from "../store/store.ts";
import { PERIODS, type Period, periodNow } from "./caller.ts";

/** In nanodollars. `reserved` is set aside for turns in flight, and is no part of `spent`. */
export type KeySpend = { readonly spent: number; readonly reserved: number };

const sumOf = (amount: string) => sql<number>`cast(coalesce(sum(${sql.raw(amount)}), 0) as bigint)`;

/** What the ledger holds for each key, or for one, on the days of a period. */
export async function ledgerSpend(db: Db, period: Period, owner?: string): Promise<Map<string, number>> {
  const rows = await db
    .selectFrom("daily_usage")
    .select(["owner", sumOf("executor_cost + advisor_cost").as("spent")])
    .where("day", ">=", periodNow(period))
    .where((eb) => eb.and({ owner }))
    .groupBy("owner")
    .execute();
  return new Map(rows.map((row) => [row.owner, row.spent]));
}

/** What counts against the budgets of all keys, or of one, now. The function returned looks a key up. */
export async function budgetSpend(db: Db, owner?: string): Promise<(owner: string, period: Period) => KeySpend> {
  const rows = await db
    .selectFrom("key_spend")
    .leftJoin("reservations", (join) =>
      join.onRef("reservations.owner", "=", "key_spend.owner").onRef("reservations.period", "=", "key_spend.period"),
    )
    .select(["key_spend.owner", "key_spend.period", "key_spend.spent", sumOf("estimate").as("reserved")])
    .where("key_spend.period", "in", PERIODS.map(periodNow))
    .where((eb) => eb.and({ "key_spend.owner": owner }))
    .groupBy(["key_spend.owner", "key_spend.period", "key_spend.spent"])
    .execute();
  const accounts = new Map(rows.map((row) => [`${row.owner} ${row.period}`, row]));
  return (id, period) => {
    const { spent = 0, reserved = 0 } = accounts.get(`${id} ${periodNow(period)}`) ?? {};
    return { spent: spent - reserved, reserved };
  };
}

/**
 * Spend is counted against a budget only for the period that the key has. So a key that gets a budget, or another
 * period, takes what it has already spent in that period from the ledger. Call it within a transaction.
 */
export async function countEarlierSpend(db: Db, owner: string, period: Period): Promise<KeySpend> {
  const raiseTo = (spent: number) =>
    db
      .insertInto("key_spend")
      .values({ owner, period: periodNow(period), spent })
      .onConflict((conflict) =>
        conflict.columns(["owner", "period"]).doUpdateSet({ spent }).where("key_spend.spent", "<", spent),
      )
      .execute();
  // This locks the row. A turn that ended between the two reads would count both as reserved and as spent.
  await raiseTo(0);
  const { reserved } = (await budgetSpend(db, owner))(owner, period);
  const spent = (await ledgerSpend(db, period, owner)).get(owner) ?? 0;
  await raiseTo(spent + reserved);
  return { spent, reserved };
}
