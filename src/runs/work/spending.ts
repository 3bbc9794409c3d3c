import type { Tally } from "../../ledger/tally.ts";
import { listingOf, toUsd } from "../../models/prices.ts";
import type { RunSpending } from "../state/facts.ts";

/** A model without a price might be a dear one, and must not escape `limits.usd`. */
export const ASSUMED_PRICE = { input: 5, output: 25, cache_read: 0.5 };
const assumed = listingOf("", undefined, ASSUMED_PRICE);

/** What these turns cost. */
export function spendingOf(turns: readonly Tally[]): RunSpending {
  if (!turns.length) return {};
  const unpriced = turns.flatMap(({ passes }) => passes).filter(({ cost }) => cost === undefined);
  return {
    cost_usd: toUsd(turns.reduce((sum, { cost }) => sum + cost, 0)),
    cost_complete: turns.every(({ costIsComplete }) => costIsComplete),
    assumed_usd: toUsd(unpriced.reduce((sum, { usage }) => sum + (assumed.costOf(usage) ?? 0), 0)) || undefined,
  };
}
