// Prices that the price list lacks or has too low, from LiteLLM's table (version 1.115.1). Remove a row once it has it.
import type { Price } from "../core/profile.ts";

/** `long` is what a request costs once its prompt is over `LONG_PROMPT` tokens. */
type PriceUpdate = { readonly models: RegExp; readonly price: Price; readonly long?: Price };

const LONG_PROMPT = 272_000;

const usd = (input: number, output: number, cache_read: number): Price => ({ input, output, cache_read });

const withCacheWrites = (price: Price): Price => ({
  ...price,
  cache_write: price.input * 1.25,
  cache_write_1h: price.input * 2,
});

const gpt = (models: RegExp, input: number, output: number, cached: number): PriceUpdate => ({
  models,
  price: withCacheWrites(usd(input, output, cached)),
  long: withCacheWrites(usd(input * 2, output * 1.5, cached * 2)),
});

/** By the provider's name in the price list. */
const UPDATES: Readonly<Record<string, readonly PriceUpdate[]>> = {
  anthropic: [
    { models: /^claude-(fable|mythos)-5-2$/, price: withCacheWrites(usd(8, 40, 0.2)) },
    { models: /^claude-mythos-5-1$/, price: withCacheWrites(usd(10, 50, 0.25)) },
    { models: /^claude-mythos-5$/, price: withCacheWrites(usd(10, 50, 1)) },
  ],
  openai: [
    gpt(/^gpt-6\.1-terra$/, 1, 5, 0.05),
    gpt(/^gpt-6\.2-sol$/, 2, 10, 0.1),
    gpt(/^gpt-6\.[23]-astra$/, 8, 40, 0.4),
  ],
  google: [
    { models: /^gemini-4-hydrogen$/, price: usd(1.5, 7.5, 0.075) },
    { models: /^gemini-4-neon$/, price: usd(3, 15, 0.15) },
    { models: /^gemini-4-carbon$/, price: usd(4, 20, 0.2) },
  ],
  mistral: [{ models: /^mistral-small-(latest|2603)$/, price: usd(0.15, 0.6, 0.015) }],
  groq: [
    { models: /^openai\/gpt-oss-(safeguard-)?20b$/, price: usd(0.17, 0.36, 0.09) },
    { models: /^openai\/gpt-oss-120b$/, price: usd(0.33, 0.71, 0.165) },
  ],
  moonshotai: [
    { models: /^kimi-k3\.1-pro$/, price: usd(2, 10, 0.2) },
    { models: /^kimi-k3\.1-pro-highspeed$/, price: usd(4, 20, 0.2) },
  ],
  zai: [
    { models: /^glm-4\.[67]$/, price: usd(0.6, 2.2, 0.11) },
    { models: /^glm-5$/, price: usd(1, 3.2, 0.2) },
    { models: /^glm-5\.[14]$/, price: usd(1.4, 4.4, 0.26) },
  ],
};

/** The model's price for a prompt of this many tokens, if we know better than the price list. */
export function updatedPrice(providerId: string | undefined, model: string, prompt: number): Price | undefined {
  const update = UPDATES[providerId ?? ""]?.find(({ models }) => models.test(model));
  return (prompt > LONG_PROMPT && update?.long) || update?.price;
}
