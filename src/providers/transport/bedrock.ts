import type { Environment } from "../../core/environment.ts";
import { type JsonObject, objectOf } from "../../core/json.ts";
import { modelSegment } from "../../dialects/model-segment.ts";
import { JsonWriter } from "../../reuse/json-writer.ts";
import { cloudVersion } from "./cloud.ts";
import { sigV4 } from "./sigv4.ts";
import { type ApiRequest, type ProviderAddress, type Transport, urlUnder } from "./transport.ts";

const OWN_VERSION = "bedrock-2023-05-31";

/** Claude through Bedrock's InvokeModel. Requests are signed unless the endpoint has a bearer token. */
export function bedrockTransport({ baseUrl, headers }: ProviderAddress, region: string, env: Environment): Transport {
  const sign = headers.authorization ? undefined : sigV4("bedrock", region, env);
  return (call) => {
    const { counts } = call;
    const invoke = call.stream ? "invoke-with-response-stream" : "invoke";
    const body = invocation(call);
    const request = {
      url: urlUnder(baseUrl, `/model/${modelSegment(call.model)}/${counts ? "count-tokens" : invoke}`),
      headers,
      body: call.writer.write(counts ? counting(body) : body),
    };
    return sign ? sign(request, call.signal) : request;
  };
}

function invocation({ body, headers, profile }: ApiRequest): JsonObject {
  const { model: _model, stream: _stream, cache_control, ...fields } = body;
  // Newer versions are offered only for Claude 4.7 and later, which are the models without thinking budgets.
  const version = profile.thinking === "adaptive" ? headers["anthropic-version"] : undefined;
  return {
    ...fields,
    messages: cache_control ? withLastBlockMarked(fields.messages as JsonObject[], cache_control) : fields.messages,
    anthropic_version: cloudVersion(version, OWN_VERSION),
    anthropic_beta: headers["anthropic-beta"]?.split(","),
  };
}

/** Bedrock has no top-level `cache_control`, which stands for a mark on the last block. */
function withLastBlockMarked(messages: readonly JsonObject[], cache_control: unknown): readonly JsonObject[] {
  const last = objectOf(messages.at(-1));
  const blocks = Array.isArray(last.content) ? last.content : [{ type: "text", text: last.content }];
  const at = blocks.findLastIndex(({ type }) => type !== "thinking" && type !== "redacted_thinking");
  if (at < 0) return messages;
  return messages.with(-1, { ...last, content: blocks.with(at, { cache_control, ...blocks[at] }) });
}

/** The counter takes a whole invocation, whose cap must be above any thinking budget. */
function counting(body: JsonObject): JsonObject {
  const max_tokens = Math.max(1024, Number(objectOf(body.thinking).budget_tokens ?? 0) + 1);
  return { input: { invokeModel: { body: new JsonWriter().write({ ...body, max_tokens }).toString("base64") } } };
}
