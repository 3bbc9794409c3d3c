import type { ReactNode } from "react";
import type { Figures, UsageRow } from "../api/types.ts";
import { count, money, percent } from "../ui/format.ts";
import { type Column, Table } from "../ui/table.tsx";

export const spendOf = (figures: Figures): string => money(figures.cost_usd, !figures.turns_with_incomplete_cost);

/** Where costs are missing, a zero may only mean that the price is unknown. */
const partOf = (row: Figures, usd: number) => (!usd && row.turns_with_incomplete_cost ? "–" : money(usd));

const FIGURES: readonly Column<Figures>[] = [
  { name: "Turns", cell: (row) => count(row.turns) },
  { name: "Consult rate", cell: (row) => percent(row.consult_rate) },
  { name: "Cache hits", minor: true, cell: (row) => percent(row.executor_cache_hit_rate) },
  { name: "Failed turns", minor: true, cell: (row) => count(row.failed_turns) },
  { name: "Executor", minor: true, cell: (row) => partOf(row, row.executor_cost_usd) },
  { name: "Advisor", minor: true, cell: (row) => partOf(row, row.advisor_cost_usd) },
  { name: "Spend", cell: spendOf },
];

type Props<Row> = { rows: readonly Row[]; name: string; label: (row: Row) => ReactNode };

/** A column of names, and columns of figures. */
export function FigureTable<Row extends UsageRow<object>>(props: Props<Row> & { figures: readonly Column<Row>[] }) {
  const { rows, name, label, figures } = props;
  return (
    <Table
      rows={rows}
      keyOf={({ group, key, split }) => `${split} ${key} ${group}`}
      columns={[{ name, cell: label }, ...figures.map((column) => ({ ...column, numeric: true }))]}
    />
  );
}

export const UsageTable = (props: Props<UsageRow>) => <FigureTable {...props} figures={FIGURES} />;
