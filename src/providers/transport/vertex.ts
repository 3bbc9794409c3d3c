import type { Environment } from "../../core/environment.ts";
import { type JsonObject, objectOf } from "../../core/json.ts";
import type { DialectName } from "../../core/wire.ts";
import { modelSegment } from "../../dialects/model-segment.ts";
import { cloudVersion, credentialsFrom, lazily } from "./cloud.ts";
import { type ApiRequest, type ProviderAddress, type Transport, urlUnder } from "./transport.ts";

const OWN_VERSION = "vertex-2023-10-16";
const SCOPE = "https://www.googleapis.com/auth/cloud-platform";

/** A request as Vertex takes it. `path` begins with the model's publisher. */
type VertexRequest = { readonly path: string; readonly headers: ApiRequest["headers"]; readonly body: JsonObject };

function forClaude({ model, stream, counts, body, headers: sent }: ApiRequest): VertexRequest {
  const { "anthropic-version": version, ...headers } = sent;
  return {
    path: `/anthropic/models/${counts ? "count-tokens" : modelSegment(model)}:${stream ? "streamRawPredict" : "rawPredict"}`,
    headers,
    body: { ...body, model: counts ? model : undefined, anthropic_version: cloudVersion(version, OWN_VERSION) },
  };
}

function forGemini({ path, headers, body }: ApiRequest): VertexRequest {
  // Vertex searches beside functions without this flag, and doesn't know it.
  const toolConfig = body.toolConfig && { ...objectOf(body.toolConfig), includeServerSideToolInvocations: undefined };
  return { path: `/google${path}`, headers, body: { ...body, toolConfig } };
}

const PUBLISHERS: Partial<Record<DialectName, (call: ApiRequest) => VertexRequest>> = {
  messages: forClaude,
  gemini: forGemini,
};

/** Claude and Gemini on Vertex AI, with Application Default Credentials unless the endpoint has an access token. */
export function vertexTransport(
  endpoint: ProviderAddress,
  region: string,
  projectId: string,
  env: Environment,
): Transport {
  const publishers = `/projects/${projectId}/locations/${region}/publishers`;
  const client = lazily(async () => {
    const { GoogleAuth } = await import("google-auth-library");
    return new GoogleAuth({ scopes: SCOPE, projectId, keyFilename: env.GOOGLE_APPLICATION_CREDENTIALS }).getClient();
  });
  const authorize = async () => Object.fromEntries(await (await client()).getRequestHeaders());

  return async (call) => {
    const { path, headers, body } = PUBLISHERS[call.dialect]?.(call) ?? call;
    const auth = endpoint.headers.authorization ? {} : await credentialsFrom("Google", authorize(), call.signal);
    return {
      url: urlUnder(endpoint.baseUrl, publishers + path),
      headers: { ...headers, ...auth, ...endpoint.headers },
      body: call.writer.write(body),
      secrets: [auth.authorization],
    };
  };
}
