import { sql } from "kysely";
import * as z from "zod";
import { invalid } from "../core/fault.ts";
import { toUsd } from "../models/prices.ts";
import type { Store } from "../store/store.ts";
import { MEASURES, type Measures } from "../store/tables.ts";
import { noMeasures } from "./measures.ts";

const GROUPINGS = ["day", "route", "model", "key", "conversation"] as const;

const day = z.iso.date("expected a date such as 2027-01-31");

export const summaryQuery = z.strictObject({
  by: z.enum(GROUPINGS).default("route"),
  /** Days in UTC, both included. */
  since: day.optional(),
  until: day.optional(),
  route: z.string().optional(),
  model: z.string().optional(),
  key: z.string().optional(),
  /** How many of the latest conversations to list. */
  limit: z.coerce.number().int().min(1).max(10_000).default(100),
});
export type SummaryQuery = z.infer<typeof summaryQuery>;

const share = (part: number, whole: number) => (whole ? Math.round((part / whole) * 10_000) / 10_000 : null);

function figures(sums: Measures) {
  const compared = sums.advisor_only_cost > 0 || sums.compared_cost > 0;
  return {
    turns: sums.turns,
    failed_turns: sums.failed_turns,
    consultations: sums.consultations,
    failed_consultations: sums.failed_consultations,
    consult_rate: share(sums.consulted_turns, sums.turns),
    executor_input_tokens: sums.executor_input,
    executor_output_tokens: sums.executor_output,
    executor_cache_hit_rate: share(sums.executor_cached, sums.executor_input),
    advisor_input_tokens: sums.advisor_input,
    advisor_output_tokens: sums.advisor_output,
    advisor_cache_hit_rate: share(sums.advisor_cached, sums.advisor_input),
    executor_cost_usd: toUsd(sums.executor_cost),
    advisor_cost_usd: toUsd(sums.advisor_cost),
    cost_usd: toUsd(sums.executor_cost + sums.advisor_cost),
    turns_with_incomplete_cost: sums.incomplete_costs,
    estimated_advisor_only_cost_usd: compared ? toUsd(sums.advisor_only_cost) : null,
    /** Negative when the pair cost more than the advisor alone would have. */
    estimated_saving_usd: compared ? toUsd(sums.advisor_only_cost - sums.compared_cost) : null,
  };
}

export type Figures = ReturnType<typeof figures>;
export type UsageSummary = {
  readonly by: SummaryQuery["by"];
  readonly data: readonly (Figures & { readonly group: string })[];
  readonly total: Figures;
};

type Row = Measures & { group: string };

/** Reads only the running sums, so its time doesn't depend on the number of turns. `total` adds up the rows listed. */
export async function summariseUsage(store: Store, query: SummaryQuery): Promise<UsageSummary> {
  const rows = await (query.by === "conversation" ? byConversation(store, query) : byDaily(store, query, query.by));
  const total = noMeasures();
  for (const row of rows) for (const name of MEASURES) total[name] += row[name];
  return { by: query.by, data: rows.map((row) => ({ group: row.group, ...figures(row) })), total: figures(total) };
}

function byDaily(store: Store, query: SummaryQuery, by: Exclude<SummaryQuery["by"], "conversation">): Promise<Row[]> {
  const { since = "0000", until = "9999", route, model, key: owner } = query;
  const column = by === "key" ? "owner" : by;
  return store.use((db) =>
    db
      .selectFrom("daily_usage")
      .select([
        `${column} as group`,
        ...MEASURES.map((name) => sql<number>`cast(sum(${sql.ref(name)}) as bigint)`.as(name)),
      ])
      .where((eb) => eb.and({ route, model, owner }))
      .where((eb) => eb.between("day", since, until))
      .groupBy(column)
      .orderBy(column)
      .$castTo<Row>()
      .execute(),
  );
}

/** The conversations last active in the period, each with its whole history's sums. */
function byConversation(store: Store, { since, until, route, model, key: owner, limit }: SummaryQuery): Promise<Row[]> {
  if (model !== undefined) throw invalid("model", "conversations can't be filtered by model");
  const [from, to] = [since ? Date.parse(since) : 0, Date.parse(`${until ?? "9999-12-31"}T23:59:59.999Z`)];
  return store.use((db) =>
    db
      .selectFrom("conversation_usage")
      .select(["conversation as group", ...MEASURES])
      .where((eb) => eb.and({ route, owner }))
      .where((eb) => eb.between("at", from, to))
      .orderBy("at", "desc")
      .limit(limit)
      .execute(),
  );
}
