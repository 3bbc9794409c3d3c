import type { Engine } from "../../engine/engine.ts";
import { reportUsage } from "../../engine/reports.ts";
import { toCsv } from "../../ledger/csv.ts";
import type { AnyUsageSummary } from "../../ledger/sums/summary.ts";
import { withStore } from "../command.ts";
import type { ConfigOption } from "../config-option.ts";
import { exactly } from "../output/terminal.ts";
import { labelColumns, usageTable } from "../output/usage-table.ts";

/** The other options are the admin API's parameters. */
export type UsageOptions = ConfigOption & {
  readonly format: keyof typeof FORMATS;
  readonly limit?: number;
  readonly offset?: number;
};

/** Prints the ledger's sums. It reads the store itself, so the gateway need not be running. */
export function usage({ config, format, ...query }: UsageOptions): Promise<void> {
  return withStore({ config }, async (engine) => {
    const summary = await reportUsage(engine, query);
    const isPastEnd = !summary.data.length && query.offset;
    console.log(isPastEnd && format === "table" ? "No more rows match. Lower --offset." : FORMATS[format](summary));
    if (query.limit !== undefined || summary.by.includes("conversation"))
      await noteFurtherPages(engine, query, (query.offset ?? 0) + summary.data.length);
  });
}

/** A page of rows, and its total, would otherwise pass for all of them. */
async function noteFurtherPages(engine: Engine, query: object, offset: number): Promise<void> {
  const { data } = await reportUsage(engine, { ...query, offset, limit: 1 });
  if (data.length) console.error(`More rows match. Raise --limit, or go on with --offset ${offset}.`);
}

const FORMATS = { table: usageTable, csv: asCsv, json: (summary: AnyUsageSummary) => exactly(summary, 2) };

function asCsv(summary: AnyUsageSummary): string {
  const labels = labelColumns(summary).flatMap((name) => (name === "key" ? ["key", "key_name"] : name));
  const columns = [...labels, ...Object.keys(summary.total)];
  return toCsv([columns, ...summary.data.map((row) => columns.map((name) => row[name as keyof typeof row]))]).trimEnd();
}
