import type { RouteDescription } from "../clients/launch/route-description.ts";
import { NO_TOKENS, type Tokens } from "../core/usage.ts";
import { isPriced } from "../models/prices.ts";
import type { Catalog } from "../providers/catalog.ts";
import type { Target } from "../providers/provider.ts";
import type { Route } from "./routes.ts";

export function describeRoute(
  {
    name,
    executor,
    executors,
    advisors,
    safeguards,
  }: Pick<Route, "name" | "executor" | "executors" | "advisors" | "safeguards">,
  catalog: Catalog,
): RouteDescription {
  const advising = advisors.map(({ model }) => model ?? executor);
  const others = advising.concat(safeguards?.judge ?? []);
  const named = [[name, executors[0]] as const, ...others.map((model) => [model, catalog.find(model)] as const)];
  return {
    name,
    executor,
    advisors: advising,
    // Any fallback may have to take the conversation over.
    context_window: smallest(
      executors.map(({ profile, listing }) => profile.context_window ?? listing.contextWindow()),
    ),
    max_output: smallest(executors.map(({ profile }) => profile.max_output)),
    prices: Object.fromEntries(
      named.flatMap(([model, target]) => (target && isPriced(target) ? [[model, priceOf(target)]] : [])),
    ),
  };
}

function smallest(sizes: readonly (number | undefined)[]): number | undefined {
  const known = sizes.filter((size) => size !== undefined);
  return known.length ? Math.min(...known) : undefined;
}

/** The price for a short prompt. Nanodollars per thousand tokens are millionths of a dollar per million. */
function priceOf({ listing }: Target): RouteDescription["prices"][string] {
  const rate = (tokens: Partial<Tokens>) => (listing.costOf({ ...NO_TOKENS, ...tokens }) ?? 0) / 1e6;
  return {
    input: rate({ input: 1000 }),
    output: rate({ output: 1000 }),
    cache_read: rate({ cacheRead: 1000 }),
    cache_write: rate({ cacheWrite: 1000 }),
    cache_write_1h: rate({ cacheWrite: 1000, cacheWrite1h: 1000 }),
  };
}
