import { expect, test } from "vitest";
import { NO_TOKENS } from "../../src/core/usage.ts";
import { STARTING_PAIRS } from "../../src/models/pairs.ts";
import { PRESETS } from "../../src/models/presets.ts";
import { listingOf, toUsd } from "../../src/models/prices.ts";
import { builtInProfile } from "../../src/models/profiles.ts";

const listing = (provider, model) => listingOf(model, PRESETS[provider].prices, undefined);
const starters = Object.entries(STARTING_PAIRS).flatMap(([provider, pair]) => pair.map((model) => [provider, model]));

test.each(starters)("the starting model %s/%s has a price and a size", (provider, model) => {
  expect(listing(provider, model).costOf({ ...NO_TOKENS, input: 1000 })).toBeGreaterThan(0);
  expect(builtInProfile(model).context_window ?? listing(provider, model).contextWindow()).toBeGreaterThan(100_000);
});

test.each([
  ["mistral", "mistral-small-latest", 100_000, 0.015],
  ["groq", "openai/gpt-oss-120b", 100_000, 0.033],
  ["anthropic", "claude-fable-5-2", 100_000, 0.8],
  ["openai", "gpt-6.2-sol", 100_000, 0.2],
  ["openai", "gpt-6.2-sol", 300_000, 1.2],
])("on %s, %s reads %d tokens for $%d", (provider, model, input, usd) => {
  expect(toUsd(listing(provider, model).costOf({ ...NO_TOKENS, input }))).toBe(usd);
});

test.each([
  ["gpt-5.4-mini", 272_000],
  ["gpt-5", 272_000],
  ["gpt-5.5", undefined],
  ["mistral-small-latest", 262_144],
  ["mistral-medium-latest", 262_144],
])("the input limit that %s has of its own is %s", (model, tokens) => {
  expect(builtInProfile(model).context_window).toBe(tokens);
});

test.each(["gpt-5.5", "gpt-6.2-sol"])("a search by %s has a price", (model) => {
  const searched = { ...NO_TOKENS, serverTools: { web_search_requests: 2 } };
  expect(toUsd(listing("openai", model).costOf(searched))).toBe(0.02);
});
