import { stringify } from "csv-stringify/sync";
import { check } from "../../core/check.ts";
import { type Figures, summariseUsage, summaryQuery, type UsageSummary } from "../../ledger/summary.ts";
import { withStore } from "../command.ts";
import type { ConfigOption } from "../open-engine.ts";
import { type Cell, table } from "../output/table.ts";
import { exactly, printable } from "../output/terminal.ts";

export type UsageOptions = ConfigOption & {
  readonly by: string;
  readonly since?: string;
  readonly until?: string;
  readonly route?: string;
  readonly model?: string;
  readonly key?: string;
  readonly limit?: number | string;
  readonly format: "table" | "json" | "csv";
};

/** Prints the ledger's sums. It reads the store itself, so the gateway need not be running. */
export async function usage(options: UsageOptions): Promise<void> {
  const { by, since, until, route, model, key, limit, format } = options;
  const query = check(summaryQuery, { by, since, until, route, model, key, limit });
  console.log(FORMATS[format](await withStore(options, ({ store }) => summariseUsage(store, query))));
}

const FORMATS = { table: asTable, csv: asCsv, json: (summary: UsageSummary) => exactly(summary, 2) };

function asCsv({ by, data, total }: UsageSummary): string {
  const rows = data.map(({ group, ...figures }) => [printable(group), ...Object.values(figures)]);
  // A spreadsheet would run a conversation named `=…`. Numbers are cast apart, so that a loss keeps its bare minus sign.
  const number = (value: number) => ({ value: value.toFixed(9).replace(/\.?0+$/, ""), escape_formulas: false });
  return stringify([[by, ...Object.keys(total)], ...rows], { escape_formulas: true, cast: { number }, eof: false });
}

const dollars = (usd: number | null): Cell =>
  usd?.toLocaleString("en-US", { style: "currency", currency: "USD", minimumFractionDigits: 4 });
const percent = (share: number | null): Cell => share?.toLocaleString("en-US", { style: "percent" });

const COLUMNS: Record<string, (figures: Figures) => Cell> = {
  Turns: (figures) => figures.turns,
  Consults: (figures) => figures.consultations,
  "Consult\nrate": (figures) => percent(figures.consult_rate),
  "Executor\ncache hits": (figures) => percent(figures.executor_cache_hit_rate),
  "Advisor\ncache hits": (figures) => percent(figures.advisor_cache_hit_rate),
  "Advice\ncost": (figures) => dollars(figures.advisor_cost_usd),
  "Total\ncost": (figures) => `${dollars(figures.cost_usd)}${figures.turns_with_incomplete_cost ? "+" : ""}`,
  "Advisor only\n(estimate)": (figures) => dollars(figures.estimated_advisor_only_cost_usd),
  "Saving\n(estimate)": (figures) => dollars(figures.estimated_saving_usd),
};

function asTable({ by, data, total }: UsageSummary): string {
  if (!data.length) return "No turns match.";
  const row = (name: string, figures: Figures) => [name, ...Object.values(COLUMNS).map((cell) => cell(figures))];
  const rows = [...data.map((figures) => row(figures.group || "(none)", figures)), row("Total", total)];
  return [
    table([by.replace(/^./, (first) => first.toUpperCase()), ...Object.keys(COLUMNS)], rows),
    ...notesOn(total),
  ].join("\n");
}

function* notesOn({ turns_with_incomplete_cost: incomplete, estimated_saving_usd: saving }: Figures) {
  if (incomplete) yield `+ Turns with an unknown price or estimated token counts: ${incomplete}.`;
  if (saving === null) return;
  yield "The estimate prices the executor's tokens at its advisor's rates; that model might have used more or fewer.";
  if (saving < 0) yield `By that estimate this is a loss: ${dollars(-saving)} more than the advisor alone.`;
}
