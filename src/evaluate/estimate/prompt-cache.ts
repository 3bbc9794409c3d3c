// A provider's prompt cache, on a log's clock, for the calls that the log doesn't hold.
import { crc32 } from "node:zlib";
import { estimateParts, estimatePrompt } from "../../core/estimate.ts";
import type { ModelRequest } from "../../core/request.ts";
import { partsOf, textOf } from "../../core/transcript.ts";
import { NO_TOKENS, promptTokens, type Tokens, type Usage } from "../../core/usage.ts";

const [USUAL_LIFE_MS, HOUR_MS] = [300_000, 3_600_000];
const SMALLEST_CACHED = 1024;

/** For an advisor's briefs, which are cached up to their marks. */
export class BriefCache {
  /** When each cached opening lapses, by a checksum of its text. */
  readonly #lapses = new Map<number, number>();

  /** The prompt's tokens, as they would be billed at this time. */
  send(request: ModelRequest, now: number): Tokens {
    const parts = partsOf(request.messages);
    const ttl = parts.findLast(({ cache }) => cache)?.cache?.ttl;
    let [checksum, tokens, cacheRead, cached] = [0, estimatePrompt({ tools: request.tools, messages: [] }), 0, 0];
    for (const part of parts.slice(0, parts.findLastIndex(({ cache }) => cache) + 1)) {
      checksum = crc32(textOf([part]), checksum);
      tokens += estimateParts([part]);
      if ((this.#lapses.get(checksum) ?? -1) >= now) cacheRead = tokens;
      else if (!part.cache || tokens < SMALLEST_CACHED) continue;
      cached = tokens;
      this.#lapses.set(checksum, now + (ttl === "1h" ? HOUR_MS : USUAL_LIFE_MS));
    }
    const cacheWrite = cached - cacheRead;
    const input = estimatePrompt(request) - cached;
    return { ...NO_TOKENS, input, cacheRead, cacheWrite, cacheWrite1h: ttl === "1h" ? cacheWrite : 0 };
  }
}

/** For a conversation that changes hands. A model that takes it up has cached only what it saw last, if that was lately. */
export class HandoverCache {
  readonly #seen = new Map<string, { readonly tokens: number; readonly at: number }>();
  #last?: string;

  send(model: string, usage: Usage, now: number): Usage {
    const [seen, goesOn] = [this.#seen.get(model), (this.#last ?? model) === model];
    this.#seen.set(model, { tokens: promptTokens(usage), at: now });
    this.#last = model;
    if (goesOn) return usage;
    const cacheRead = Math.min(usage.cacheRead, seen && now - seen.at <= USUAL_LIFE_MS ? seen.tokens : 0);
    return { ...usage, cacheRead, cacheWrite: usage.cacheWrite + usage.cacheRead - cacheRead };
  }
}
