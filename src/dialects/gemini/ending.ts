import type { Stop } from "../../core/events.ts";
import { Fault } from "../../core/fault.ts";
import { type JsonObject, objectOf } from "../../core/json.ts";
import type { Usage } from "../../core/usage.ts";
import { countOf } from "../usage.ts";

const FILTERED = /SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|LANGUAGE|MODEL_ARMOR/;
const FAILED = /MALFORMED|TOOL_CALL|MISSING_THOUGHT_SIGNATURE/;

/** Throws a Fault if the model failed in a way that left nothing to act on. */
export function readStop({ finishReason }: JsonObject, hasCalls: boolean): Stop {
  const reason = typeof finishReason === "string" ? finishReason : "";
  if (reason === "MAX_TOKENS" || reason === "CONTINUATION") return "length";
  if (FILTERED.test(reason)) return "refusal";
  if (hasCalls) return "tools";
  if (FAILED.test(reason)) throw new Fault("upstream_error", `the model failed to call a function (${reason})`);
  return "end";
}

export function readUsage(json: unknown, searches = 0): Usage | undefined {
  const usage = objectOf(json);
  const count = (field: string) => countOf(usage[field]) ?? 0;
  if (countOf(usage.promptTokenCount) === undefined) return undefined;
  const [cacheRead, reasoning] = [count("cachedContentTokenCount"), count("thoughtsTokenCount")];
  return {
    // What Google's own tools gave the model is counted apart from the prompt, and thinking apart from the reply.
    input: Math.max(0, count("promptTokenCount") - cacheRead) + count("toolUsePromptTokenCount"),
    cacheRead,
    cacheWrite: 0,
    output: count("candidatesTokenCount") + reasoning,
    reasoning,
    serverTools: searches ? { web_search_requests: searches } : undefined,
  };
}
