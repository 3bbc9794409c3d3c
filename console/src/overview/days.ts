import type { Figures, Summary } from "../api/types.ts";

const DAY_MS = 86_400_000;

export type Day = Partial<Figures> & { readonly group: string };

/** The last `length` days in UTC, ending today. */
export const lastDays = (length: number): string[] =>
  Array.from({ length }, (_, index) => new Date(Date.now() - (length - 1 - index) * DAY_MS).toISOString().slice(0, 10));

/** A row for every day, since the ledger has none for a quiet one. */
export const everyDay = (days: readonly string[], { data }: Summary): Day[] =>
  days.map((group) => data.find((row) => row.group === group) ?? { group });
