import { pipeline } from "node:stream/promises";
import { reportAllTurns } from "../../engine/reports.ts";
import type { ListedTurn } from "../../ledger/records.ts";
import { type ExportFormat, exportTurns } from "../../ledger/turns/export.ts";
import { withStore } from "../command.ts";
import type { ConfigOption } from "../config-option.ts";
import { table } from "../output/table.ts";

export type TurnsOptions = ConfigOption & {
  readonly format: "table" | ExportFormat;
  readonly limit?: number;
  readonly consulted?: boolean;
  readonly fallback?: boolean;
};

const TABLE_ROWS = 20;

/** Lists or exports the ledger's turns. The other options are the admin API's filters. */
export function turns({ config, format, limit, consulted, fallback, ...others }: TurnsOptions): Promise<void> {
  const filter = { ...others, consulted: consulted?.toString(), fallback: fallback?.toString() };
  return withStore({ config }, async (engine) => {
    const pages = await reportAllTurns(engine, filter, limit ?? (format === "table" ? TABLE_ROWS : undefined));
    if (format === "table") return console.log(await asTable(pages));
    await pipeline(exportTurns(pages, format), process.stdout, { end: false }).catch((error) => {
      // A failed write is reported in one place, for every command.
      if (error.syscall !== "write") throw error;
    });
  });
}

async function asTable(pages: AsyncIterable<ListedTurn[]>): Promise<string> {
  const listed: ListedTurn[] = [];
  for await (const page of pages) listed.push(...page);
  if (!listed.length) return "No turns match.";
  return table(
    ["Id", "Time (UTC)", "Key", "Route or model", "Outcome", "Consults", "Cost"],
    listed.map((turn) => [
      turn.id,
      turn.created_at.slice(0, 19).replace("T", " "),
      turn.key_name,
      turn.route ?? turn.executor,
      [turn.status, turn.error?.code ?? turn.stop, turn.fallback_from && "fallback"].filter(Boolean).join(", "),
      turn.consultations.filter(({ dispatched }) => dispatched).length,
      `$${turn.cost_usd.toFixed(4)}${turn.cost_complete ? "" : "+"}`,
    ]),
  );
}
