import { sql } from "kysely";
import type { Db, Store } from "../../store/store.ts";
import { ARM_MEASURES, MEASURES, TRIGGER_MEASURES } from "../../store/tables.ts";
import { storedNamesOf } from "../conversation-names.ts";
import {
  type ArmFigures,
  armFiguresOf,
  type Figures,
  figuresOf,
  type TriggerFigures,
  triggerFiguresOf,
} from "./figures.ts";
import { zeros } from "./measures.ts";
import { type Grouping, type SummaryQuery, tableFor } from "./summary-query.ts";

/** What a row is about. `key` is a key's id. An arm comes with its `split`, and a conversation with its key. */
export type RowLabels = { readonly [Name in Grouping | "key_name" | "split" | "last_turn_at"]?: string };

/** `group` has the value of each grouping that was asked for, with commas between. */
export type UsageRow<Sums = Figures> = { readonly group: string } & RowLabels & Sums;

export type UsageSummary<Sums = Figures> = {
  readonly by: string;
  readonly data: readonly UsageRow<Sums>[];
  readonly total: Sums;
};
export type AnyUsageSummary = UsageSummary<Figures | ArmFigures | TriggerFigures>;

type Sums = Record<string, number>;
type SummedRow = { readonly labels: RowLabels; readonly sums: Sums };

const USUAL_CONVERSATIONS = 100;

const KINDS = {
  daily_usage: { measures: MEASURES, figures: figuresOf },
  conversation_usage: { measures: MEASURES, figures: figuresOf },
  trigger_usage: { measures: TRIGGER_MEASURES, figures: triggerFiguresOf },
  arm_usage: { measures: ARM_MEASURES, figures: armFiguresOf },
};

/** Reads only the running sums, so its time doesn't depend on the number of turns. `total` adds up the rows listed. */
export async function summariseUsage(
  store: Store,
  query: SummaryQuery,
  nameOfKey: (id: string) => string | undefined = () => undefined,
): Promise<AnyUsageSummary> {
  const table = tableFor(query.by) ?? "daily_usage";
  const { measures, figures } = KINDS[table];
  const rows = await store.use((db) =>
    table === "conversation_usage" ? byConversation(db, query) : byDay(db, table, query),
  );
  const all = rows.map(({ labels, sums }) => ({ labels, sums, shown: figures(sums as never) }));
  const listed = table === "conversation_usage" ? all : pageOf(all, query);
  const total: Sums = zeros(measures);
  for (const { sums } of listed) addTo(total, sums, measures);
  const data = listed.map(({ labels, shown }) => ({
    group: query.by.map((grouping) => labels[grouping]).join(),
    ...labels,
    key_name: labels.key ? nameOfKey(labels.key) : undefined,
    ...shown,
  }));
  return { by: query.by.join(), data, total: figures(total as never) };
}

type FiguredRow = SummedRow & { readonly shown: AnyUsageSummary["total"] };

const ORDERS = {
  cost: (a: FiguredRow, b: FiguredRow) => b.shown.cost_usd - a.shown.cost_usd,
  recent: (a: FiguredRow, b: FiguredRow) => (b.labels.day ?? "").localeCompare(a.labels.day ?? ""),
};

/** The store can't sort or page these rows, since a provider's are merged after they are read. */
function pageOf(rows: readonly FiguredRow[], { sort, offset, limit }: SummaryQuery): readonly FiguredRow[] {
  // By itself `limit` counts conversations, so a program that sends it under every grouping still gets whole totals.
  if (!sort && offset === undefined) return rows;
  return (sort ? rows.toSorted(ORDERS[sort]) : rows).slice(offset).slice(0, limit);
}

function addTo(total: Sums, sums: Sums, measures: readonly string[]): void {
  for (const name of measures) total[name] = (total[name] ?? 0) + (sums[name] ?? 0);
}

const providerOf = (model: string) => model.replace(/\/.*/, "");

const COLUMN_OF: Record<string, string> = { key: "owner", provider: "model" };

/** From one of the tables that have rows for each day. */
async function byDay(
  db: Db,
  table: "daily_usage" | "trigger_usage" | "arm_usage",
  query: SummaryQuery,
): Promise<SummedRow[]> {
  const { by, since = "0000", until = "9999", route, model, key: owner } = query;
  const { measures } = KINDS[table];
  const names = by.flatMap((grouping) => (grouping === "arm" ? ["split", "arm"] : grouping));
  const columnOf = (name: string) => COLUMN_OF[name] ?? name;
  const columns = sql.join([...new Set(names.map(columnOf))].map(sql.ref));
  const sums = sql.join(measures.map((name) => sql`cast(sum(${sql.ref(name)}) as bigint) as ${sql.ref(name)}`));
  const conditions = [
    sql`day between ${since} and ${until}`,
    owner !== undefined && sql`owner = ${owner}`,
    model !== undefined && sql`model = ${model}`,
    route !== undefined && (table === "arm_usage" ? sql`${route} in (split, arm)` : sql`route = ${route}`),
  ].filter(Boolean);
  const { rows } = await sql<Record<string, string | number>>`select ${columns}, ${sums} from ${sql.table(table)}
    where ${sql.join(conditions, sql` and `)} group by ${columns} order by ${columns}`.execute(db);

  // A provider's models come as rows of their own.
  const merged = new Map<string, SummedRow>();
  for (const row of rows) {
    const labelOf = (name: string) => (name === "provider" ? providerOf(String(row.model)) : row[columnOf(name)]);
    const id = JSON.stringify(names.map(labelOf));
    const { labels, sums } = merged.get(id) ?? {
      labels: Object.fromEntries(names.map((name) => [name, labelOf(name)])),
      sums: {},
    };
    addTo(sums, row as Sums, measures);
    merged.set(id, { labels, sums });
  }
  return [...merged.values()];
}

/** The conversations last active in the period, each with the sums of its whole history, or of that on one route. */
async function byConversation(db: Db, query: SummaryQuery): Promise<SummedRow[]> {
  const { since, until, route, key: owner, conversation, sort, limit = USUAL_CONVERSATIONS, offset = 0 } = query;
  let select = db
    .selectFrom(route === undefined ? "conversation_usage" : "conversation_route_usage")
    .select(["conversation", "owner", "at", ...MEASURES])
    .where((eb) => eb.and({ route, owner }));
  if (conversation !== undefined) select = select.where("conversation", "in", storedNamesOf(conversation));
  if (since) select = select.where("at", ">=", Date.parse(since));
  if (until) select = select.where("at", "<=", Date.parse(`${until}T23:59:59.999Z`));
  if (sort === "cost") select = select.orderBy(sql`executor_cost + advisor_cost`, "desc");
  const rows = await select.orderBy("at", "desc").limit(limit).offset(offset).execute();
  return rows.map(({ conversation, owner, at, ...sums }) => ({
    labels: { conversation, last_turn_at: new Date(at).toISOString(), key: owner },
    sums,
  }));
}
