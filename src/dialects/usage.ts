// The parts of usage that look alike in every dialect.
import { isObject, type JsonObject, objectOf } from "../core/json.ts";
import type { Iteration, Tokens, Usage } from "../core/usage.ts";
import { overlay } from "../core/wire.ts";

export const countOf = (value: unknown): number | undefined =>
  Number.isSafeInteger(value) && Number(value) >= 0 ? Number(value) : undefined;

/** A stream's usage after another report of it. Some servers follow the real counts with zeros, or with only some. */
export function laterUsage(earlier: unknown, later: unknown): unknown {
  if (!isObject(earlier) || !isObject(later)) return later || (earlier ?? later);
  const fields = Object.keys({ ...earlier, ...later });
  return Object.fromEntries(fields.map((field) => [field, laterUsage(earlier[field], later[field])]));
}

export function readServerTools({ server_tool_use }: JsonObject): Usage["serverTools"] {
  const counters = Object.entries(objectOf(server_tool_use)).filter(([, count]) => countOf(count) !== undefined);
  return counters.length ? (Object.fromEntries(counters) as Record<string, number>) : undefined;
}

const amountOf = (value: unknown) => (typeof value === "number" && value >= 0 && value < 1e6 ? value : undefined);

/** What the provider says that a reply cost, in dollars. */
export function readCost({ cost, is_byok, cost_details, cost_in_usd_ticks }: JsonObject): number | undefined {
  // xAI counts in ten-billionths.
  if (typeof cost_in_usd_ticks === "number") return amountOf(cost_in_usd_ticks / 1e10);
  const charged = amountOf(cost);
  if (!is_byok) return charged;
  // With the customer's own key at the model's maker, OpenRouter's `cost` is only its fee.
  const upstream = amountOf(objectOf(cost_details).upstream_inference_cost);
  return upstream === undefined ? undefined : upstream + (charged ?? 0);
}

export const DEARER_TIERS: readonly unknown[] = ["priority", "fast", "ultrafast"];
/** Fast and flexible processing have prices of their own, which no list that we read holds. */
const TIERS_WITH_OWN_PRICES = new Set([...DEARER_TIERS, "flex"]);

/** A cost at the standard price is only an estimate for a reply that was served at this speed or tier. */
export const servedAt = <T extends Usage | undefined>(tier: unknown, usage: T): T =>
  usage && usage.costUsd === undefined && TIERS_WITH_OWN_PRICES.has(tier) ? { ...usage, estimated: true } : usage;

/** Anthropic's spelling, which `iterations` uses in every dialect. */
export const writeTokens = (tokens: Tokens) => ({
  input_tokens: tokens.input,
  output_tokens: tokens.output,
  cache_read_input_tokens: tokens.cacheRead,
  cache_creation_input_tokens: tokens.cacheWrite,
});

export const writeCacheCreation = ({ cacheWrite, cacheWrite1h = 0 }: Tokens) => ({
  ephemeral_5m_input_tokens: cacheWrite - cacheWrite1h,
  ephemeral_1h_input_tokens: cacheWrite1h,
});

const writeIteration = (iteration: Iteration) =>
  overlay(iteration.wire?.json, {
    type: iteration.type,
    model: iteration.model,
    ...writeTokens(iteration),
    cache_creation: writeCacheCreation(iteration),
  });

/** The fields that the gateway adds to any dialect's usage. */
export const writeAdditions = (usage: Usage) => ({
  iterations: usage.iterations?.map(writeIteration),
  server_tool_use: usage.serverTools,
  cost: usage.costUsd,
});
