import type { ArmFigures, Figures, TriggerFigures } from "../../ledger/sums/figures.ts";
import type { AnyUsageSummary, RowLabels } from "../../ledger/sums/summary.ts";
import { type Cell, table } from "./table.ts";

type Columns<Sums> = Record<string, (figures: Sums) => Cell>;

const dollars = (usd: number | null): Cell =>
  usd?.toLocaleString("en-US", { style: "currency", currency: "USD", minimumFractionDigits: 4 });
const percent = (share: number | null): Cell => share?.toLocaleString("en-US", { style: "percent" });
const totalCost = (figures: Figures) => `${dollars(figures.cost_usd)}${figures.turns_with_incomplete_cost ? "+" : ""}`;

const USUAL: Columns<Figures> = {
  Turns: (figures) => figures.turns,
  Consults: (figures) => figures.consultations,
  "Consult\nrate": (figures) => percent(figures.consult_rate),
  "Executor\ncache hits": (figures) => percent(figures.executor_cache_hit_rate),
  "Advisor\ncache hits": (figures) => percent(figures.advisor_cache_hit_rate),
  "Advice\ncost": (figures) => dollars(figures.advisor_cost_usd),
  "Total\ncost": totalCost,
  "Advisor only\n(estimate)": (figures) => dollars(figures.estimated_advisor_only_cost_usd),
  "Saving\n(estimate)": (figures) => dollars(figures.estimated_saving_usd),
};

const BY_PROVIDER: Columns<Figures> = {
  Turns: (figures) => figures.turns,
  "Failed\nturns": (figures) => figures.failed_turns,
  "Lost to a\nfallback": (figures) => figures.fallback_turns,
  "Failed\nattempts": (figures) => figures.failed_attempts,
  Consults: (figures) => figures.consultations,
  "Failed\nconsults": (figures) => figures.failed_consultations,
  "Total\ncost": totalCost,
};

const BY_ARM: Columns<ArmFigures> = {
  Conversations: (figures) => figures.conversations,
  Turns: (figures) => figures.turns,
  "Failed\nturns": (figures) => figures.failed_turns,
  "Consult\nrate": (figures) => percent(figures.consult_rate),
  "Total\ncost": totalCost,
  "Cost per\nconversation": (figures) => dollars(figures.cost_per_conversation_usd),
};

const BY_TRIGGER: Columns<TriggerFigures> = {
  Consults: (figures) => figures.consultations,
  Approved: (figures) => figures.approved,
  "Sent back": (figures) => figures.revised,
  Failed: (figures) => figures.failed_consultations,
  "Not sent": (figures) => figures.refused_consultations,
  Cost: (figures) => `${dollars(figures.cost_usd)}${figures.calls_with_incomplete_cost ? "+" : ""}`,
};

/** What tells a summary's rows apart. Two keys can have conversations of one name, and two splits the same arm. */
export function labelColumns({ by }: AnyUsageSummary): (keyof RowLabels)[] {
  const names = by.split(",").flatMap((name) => (name === "arm" ? ["split", "arm"] : name));
  return [...new Set(names.includes("conversation") ? [...names, "key"] : names)] as (keyof RowLabels)[];
}

export function usageTable(summary: AnyUsageSummary): string {
  const { data, total } = summary;
  if (!data.length) return "No turns match.";
  const labels = labelColumns(summary);
  const special = Object.entries({ trigger: BY_TRIGGER, arm: BY_ARM, provider: BY_PROVIDER });
  const [, columns = USUAL] = special.find(([grouping]) => labels.some((name) => name === grouping)) ?? [];
  const cells = (figures: object) => Object.values(columns).map((cell) => cell(figures));
  const label = (row: RowLabels, name: keyof RowLabels) => (name === "key" && row.key_name) || row[name] || "(none)";
  const drawn = table(
    [...labels.map((name) => name.replace(/^./, (first) => first.toUpperCase())), ...Object.keys(columns)],
    [
      ...data.map((row) => [...labels.map((name) => label(row, name)), ...cells(row)]),
      [...labels.map((_, index) => (index ? "" : "Total")), ...cells(total)],
    ],
  );
  return [drawn, ...notesOn(total, columns === USUAL)].join("\n");
}

function* notesOn(total: Figures | TriggerFigures, showsSaving: boolean) {
  if (!("turns" in total)) {
    if (total.calls_with_incomplete_cost) yield "+ Part of the cost is unknown or estimated.";
    return;
  }
  const { turns_with_incomplete_cost: incomplete, estimated_saving_usd: saving, failed_turns, fallback_turns } = total;
  if (incomplete) yield `+ Turns with an unknown price or estimated token counts: ${incomplete}.`;
  if (!showsSaving) return;
  if (failed_turns || fallback_turns)
    yield `Turns that failed: ${failed_turns}. Turns that a fallback answered: ${fallback_turns}. See --by provider.`;
  if (saving === null) return;
  yield "The estimate prices the executor's tokens at its advisor's rates; that model might have used more or fewer.";
  if (saving < 0) yield `By that estimate this is a loss: ${dollars(-saving)} more than the advisor alone.`;
}
