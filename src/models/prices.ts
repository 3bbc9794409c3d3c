import { createRequire } from "node:module";
import type * as Prices from "@pydantic/genai-prices";
import type { Price } from "../core/profile.ts";
import { NO_TOKENS, promptTokens, type Usage } from "../core/usage.ts";
import { updatedPrice } from "./price-updates.ts";

/** Money is counted in billionths of a dollar, so that sums are exact. */
export const toNanos = (usd: number): number => Math.round(usd * 1e9);
export const toUsd = (nanos: number): number => nanos / 1e9;

/** What is published about a model. */
export type Listing = {
  contextWindow(): number | undefined;
  /** In nanodollars; undefined when the price is unknown. */
  costOf(usage: Usage): number | undefined;
};

// The price list takes about 40 ms to load, and a config that gives its own prices never needs it.
const priceList = (): typeof Prices => createRequire(import.meta.url)("@pydantic/genai-prices");

/** Some prices change with the hour, and a look-up costs more than the rest of a small request. */
const FRESH_MS = 60_000;

/** `own` is a configured price, which comes before the cost that a provider reports and the published price. */
export function listingOf(model: string, providerId: string | undefined, own: Price | undefined): Listing {
  let found: { readonly until: number; readonly entry: Prices.PriceCalculationResult } | undefined;
  function published() {
    if (!found || found.until < Date.now()) {
      found = { until: Date.now() + FRESH_MS, entry: priceList().calcPrice({}, model, { providerId }) };
    }
    return found.entry;
  }
  return {
    contextWindow: () => published()?.model.context_window ?? undefined,
    costOf(usage) {
      if (own) return costAt(own, usage);
      if (usage.costUsd !== undefined) return toNanos(usage.costUsd);
      const updated = updatedPrice(providerId, model, promptTokens(usage));
      if (updated) return costAt(updated, usage) + searchCost(usage, USUAL_SEARCH_RATE);
      const rates = published()?.model_price;
      if (!rates) return undefined;
      const rate = (key: string) => tierOf(rates[key], promptTokens(usage));
      const [input, output] = [rate("input_mtok"), rate("output_mtok")];
      if (input === undefined || output === undefined) return undefined;
      const [cache_read, cache_write, cache_write_1h] = [
        "cache_read_mtok",
        "cache_write_mtok",
        "cache_write_1h_mtok",
      ].map(rate);
      const searches = searchCost(usage, rate("web_searches_kcount") ?? 0);
      return costAt({ input, output, cache_read, cache_write, cache_write_1h }, usage) + searches;
    },
  };
}

export const isPriced = ({ listing }: { readonly listing: Listing }): boolean =>
  listing.costOf(NO_TOKENS) !== undefined;

/** What Anthropic and OpenAI charge for a thousand searches, in dollars. */
const USUAL_SEARCH_RATE = 10;

const searchCost = ({ serverTools }: Usage, perThousand: number): number =>
  toNanos(((serverTools?.web_search_requests ?? 0) * perThousand) / 1000);

/** A long prompt moves the whole request to a dearer tier. */
const tierOf = (rate: Prices.ModelPrice[string], prompt: number): number | undefined =>
  typeof rate === "object" ? (rate.tiers.findLast((tier) => prompt > tier.start)?.price ?? rate.base) : rate;

function costAt(price: Price, { input, output, cacheRead, cacheWrite, cacheWrite1h = 0 }: Usage): number {
  const write = price.cache_write ?? price.input;
  const millionths =
    input * price.input +
    output * price.output +
    cacheRead * (price.cache_read ?? price.input) +
    (cacheWrite - cacheWrite1h) * write +
    cacheWrite1h * (price.cache_write_1h ?? write);
  return Math.round(millionths * 1000);
}
