import { extend } from "../../core/extend.ts";
import { isFunction, type ModelRequest, type Thinking } from "../../core/request.ts";
import { takesEffort, thinks } from "../../core/thinking.ts";
import { upstreamDialects } from "../../dialects/index.ts";
import { samplingFilter } from "../../dialects/sampling.ts";
import type { Recipient } from "./parts.ts";

/** Leaves the settings that the model takes, and reports the rest. */
export function prepareSettings(sent: ModelRequest, recipient: Recipient): ModelRequest {
  const { dialect, profile } = recipient;
  const request = dialect.fitSettings?.(sent, recipient) ?? sent;
  const thinking = prepareThinking(request, recipient);
  return extend(request, {
    thinking,
    maxTokens: request.maxTokens && Math.min(request.maxTokens, profile.max_output ?? Infinity),
    ...prepareSampling(request, thinking, recipient),
    tools: prepareStrictness(request, recipient),
    cacheKey: profile.cache_key === false ? undefined : request.cacheKey,
  });
}

function prepareThinking({ thinking }: ModelRequest, { profile, drop }: Recipient): Thinking | undefined {
  if (!thinking || takesEffort(profile)) return thinking;
  drop("reasoning effort");
  return undefined;
}

function prepareSampling(request: ModelRequest, thinking: Thinking | undefined, { dialect, profile, drop }: Recipient) {
  const { sampling = true } = profile;
  const samples = sampling === "without_thinking" ? !thinks(thinking, profile) : sampling;
  const kept = samplingFilter(samples, drop);
  return {
    temperature: kept("temperature", request.temperature),
    topP: kept("top_p", request.topP),
    topK: kept("top_k", request.topK, dialect.carries.topK),
  };
}

/** Providers enforce different subsets of JSON Schema, so `strict` doesn't pass between them. */
function prepareStrictness({ tools, wire }: ModelRequest, { dialect, drop }: Recipient) {
  const meant = wire ? upstreamDialects[wire.dialect].carries.strictSchemas : "openai";
  if (meant === dialect.carries.strictSchemas || !tools.some((tool) => isFunction(tool) && tool.strict)) return tools;
  drop("strict");
  return tools.map((tool) => ({ ...tool, strict: undefined }));
}
