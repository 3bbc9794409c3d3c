import { extend } from "../../core/extend.ts";
import { isFunction, type ModelRequest, type Thinking } from "../../core/request.ts";
import { takesBudget, takesEffort, thinks } from "../../core/thinking.ts";
import { versionTakesSampling } from "../../dialects/messages/write-request.ts";
import { MINIMUM_BUDGET } from "../../dialects/messages/write-thinking.ts";
import type { Recipient } from "./parts.ts";

/** Leaves the settings that the model takes, and reports the rest. */
export function prepareSettings(request: ModelRequest, recipient: Recipient): ModelRequest {
  const { profile } = recipient;
  const maxTokens = request.maxTokens && Math.min(request.maxTokens, profile.max_output ?? Infinity);
  const thinking = prepareThinking(request, recipient);
  return extend(request, {
    thinking,
    maxTokens,
    ...prepareSampling(request, thinking, recipient),
    tools: prepareStrictness(request, recipient),
    cacheKey: profile.cache_key === false ? undefined : request.cacheKey,
  });
}

function prepareThinking(
  { thinking, tools, maxTokens = Infinity }: ModelRequest,
  recipient: Recipient,
): Thinking | undefined {
  const { dialect, translated, profile, drop } = recipient;
  const active = thinks(thinking, profile);
  if (dialect === "chat" && profile.thinks_with_tools === false && tools.length && active) {
    drop("reasoning effort");
    return { effort: "none" };
  }
  if (!thinking) return undefined;
  const budgeted = translated && dialect === "messages" && active && takesBudget(thinking, profile);
  if (takesEffort(profile) && !(budgeted && maxTokens <= MINIMUM_BUDGET)) return thinking;
  drop("reasoning effort");
  return undefined;
}

function prepareSampling(request: ModelRequest, thinking: Thinking | undefined, recipient: Recipient) {
  const { dialect, translated, profile, drop } = recipient;
  const intoMessages = translated && dialect === "messages";
  const sampling = profile.sampling ?? (intoMessages ? "without_thinking" : true);
  const modelSamples = sampling === "without_thinking" ? !thinks(thinking, profile) : sampling;
  const samples = modelSamples && (dialect !== "messages" || versionTakesSampling(request));
  const kept = (name: string, value: number | undefined, allowed = true) => {
    if (samples && allowed) return value;
    if (value !== undefined) drop(name);
    return undefined;
  };
  const temperature = kept("temperature", request.temperature);
  return {
    // The other dialects go up to 2, and allow `top_p` beside it.
    temperature: intoMessages && temperature ? Math.min(temperature, 1) : temperature,
    topP: kept("top_p", request.topP, !intoMessages || temperature === undefined),
    topK: kept("top_k", request.topK, dialect === "messages"),
  };
}

/** Anthropic and OpenAI enforce different subsets of JSON Schema, so `strict` doesn't pass between them. */
function prepareStrictness({ tools, wire }: ModelRequest, { dialect, drop }: Recipient) {
  const crosses = (wire?.dialect === "messages") !== (dialect === "messages");
  if (!crosses || !tools.some((tool) => isFunction(tool) && tool.strict)) return tools;
  drop("strict");
  return tools.map((tool) => ({ ...tool, strict: undefined }));
}
