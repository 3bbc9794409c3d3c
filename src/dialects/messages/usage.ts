import { extend } from "../../core/extend.ts";
import { isObject, type JsonObject, objectOf } from "../../core/json.ts";
import { type Iteration, NO_TOKENS, type Tokens, type Usage } from "../../core/usage.ts";
import { overlay, wireIn } from "../../core/wire.ts";
import { countOf, readServerTools, servedAt, writeAdditions, writeCacheCreation, writeTokens } from "../usage.ts";

const readTokens = (json: JsonObject): Tokens => ({
  input: countOf(json.input_tokens) ?? 0,
  cacheRead: countOf(json.cache_read_input_tokens) ?? 0,
  cacheWrite: countOf(json.cache_creation_input_tokens) ?? 0,
  output: countOf(json.output_tokens) ?? 0,
  cacheWrite1h: countOf(objectOf(json.cache_creation).ephemeral_1h_input_tokens),
  reasoning: countOf(objectOf(json.output_tokens_details).thinking_tokens),
});

const readIteration = (json: JsonObject): Iteration => ({
  ...readTokens(json),
  type: typeof json.type === "string" ? json.type : "message",
  model: typeof json.model === "string" ? json.model : undefined,
  wire: { dialect: "messages", json },
});

export function readUsage(json: unknown): Usage | undefined {
  if (!isObject(json)) return undefined;
  const passes = Array.isArray(json.iterations) ? json.iterations.filter(isObject) : [];
  const iterations = passes.map((pass) => servedAt(json.speed, readIteration(pass)));
  return servedAt(json.speed, {
    iterations: iterations.length ? iterations : undefined,
    serverTools: readServerTools(json),
    wire: { dialect: "messages", json },
    ...readTokens(json),
  });
}

export function writeUsage(usage: Usage = NO_TOKENS): JsonObject {
  const carried = wireIn("messages", usage)?.json;
  const thinking = usage.reasoning !== undefined && { thinking_tokens: usage.reasoning };
  const details = {
    cache_creation: usage.cacheWrite1h === undefined ? undefined : writeCacheCreation(usage),
    ...(thinking && { output_tokens_details: extend(objectOf(carried?.output_tokens_details), thinking) }),
    ...writeAdditions(usage),
  };
  return overlay(carried, extend(writeTokens(usage), details));
}
