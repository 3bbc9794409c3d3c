import { type JsonObject, objectOf } from "../core/json.ts";
import { NO_TOKENS, promptTokens, type Usage } from "../core/usage.ts";
import { type DialectName, overlay, wireIn } from "../core/wire.ts";
import { countOf, readCost, readServerTools, writeAdditions } from "./usage.ts";

/** Some servers leave cached tokens out of the prompt's count, or count the prompt only in the total. */
function wholePrompt(counted: number, cacheRead: number, restOfTotal: number): number {
  if (counted === 0) return Math.max(cacheRead, restOfTotal);
  return cacheRead > counted && restOfTotal >= counted + cacheRead ? counted + cacheRead : counted;
}

/** Chat and Responses count alike and differ only in what they call input and output. */
export function usageCodec(dialect: DialectName, input: string, output: string) {
  const [inputDetails, outputDetails] = [`${input}_details`, `${output}_details`];

  function readUsage(json: unknown): Usage | undefined {
    const usage = objectOf(json);
    const counted = countOf(usage[input]);
    if (counted === undefined) return undefined;
    const [written, total] = [countOf(usage[output]) ?? 0, countOf(usage.total_tokens) ?? 0];
    const details = objectOf(usage[inputDetails]);
    // DeepSeek, Kimi and Mistral have names of their own for the cached count.
    const cached =
      details.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens ?? usage.num_cached_tokens;
    const cacheRead = countOf(cached) ?? 0;
    const prompt = wholePrompt(counted, cacheRead, total - written);
    // For Gemini, OpenRouter counts the same tokens as both written and read.
    const cacheWrite = Math.min(countOf(details.cache_write_tokens) ?? 0, Math.max(0, prompt - cacheRead));
    return {
      input: Math.max(0, prompt - cacheRead - cacheWrite),
      cacheRead,
      cacheWrite,
      // Gemini and xAI count thinking in the total only.
      output: Math.max(written, total - prompt),
      reasoning: countOf(objectOf(usage[outputDetails]).reasoning_tokens),
      serverTools: readServerTools(usage),
      costUsd: readCost(usage),
      wire: { dialect, json: usage },
    };
  }

  function writeUsage(usage: Usage = NO_TOKENS): JsonObject {
    const carried = wireIn(dialect, usage)?.json;
    const prompt = promptTokens(usage);
    const details = (field: string, counts: Record<string, number>) =>
      carried && !Object.values(counts).some(Boolean) ? carried[field] : { ...objectOf(carried?.[field]), ...counts };
    return overlay(carried, {
      [input]: prompt,
      [output]: usage.output,
      total_tokens: prompt + usage.output,
      [inputDetails]: details(inputDetails, {
        cached_tokens: usage.cacheRead,
        ...(usage.cacheWrite > 0 && { cache_write_tokens: usage.cacheWrite }),
      }),
      [outputDetails]: details(outputDetails, { reasoning_tokens: usage.reasoning ?? 0 }),
      ...writeAdditions(usage),
    });
  }

  return { readUsage, writeUsage };
}
