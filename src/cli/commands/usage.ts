import { reportUsage } from "../../engine/reports.ts";
import { toCsv } from "../../ledger/csv.ts";
import type { AnyUsageSummary } from "../../ledger/sums/summary.ts";
import { withStore } from "../command.ts";
import type { ConfigOption } from "../config-option.ts";
import { exactly } from "../output/terminal.ts";
import { labelColumns, usageTable } from "../output/usage-table.ts";

/** The other options are the admin API's parameters. */
export type UsageOptions = ConfigOption & { readonly format: keyof typeof FORMATS };

/** Prints the ledger's sums. It reads the store itself, so the gateway need not be running. */
export async function usage({ config, format, ...query }: UsageOptions): Promise<void> {
  console.log(FORMATS[format](await withStore({ config }, (engine) => reportUsage(engine, query))));
}

const FORMATS = { table: usageTable, csv: asCsv, json: (summary: AnyUsageSummary) => exactly(summary, 2) };

function asCsv(summary: AnyUsageSummary): string {
  const labels = labelColumns(summary).flatMap((name) => (name === "key" ? ["key", "key_name"] : name));
  const columns = [...labels, ...Object.keys(summary.total)];
  return toCsv([columns, ...summary.data.map((row) => columns.map((name) => row[name as keyof typeof row]))]).trimEnd();
}
