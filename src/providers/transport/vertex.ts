import type { Environment } from "../../models/presets.ts";
import { cloudVersion, credentialsFrom, lazily, modelSegment } from "./cloud.ts";
import { type ProviderAddress, type Transport, urlUnder } from "./transport.ts";

const OWN_VERSION = "vertex-2023-10-16";
const SCOPE = "https://www.googleapis.com/auth/cloud-platform";

/** Claude on Vertex AI, with Application Default Credentials unless the endpoint has an access token. */
export function vertexTransport(
  endpoint: ProviderAddress,
  region: string,
  projectId: string,
  env: Environment,
): Transport {
  const models = `/projects/${projectId}/locations/${region}/publishers/anthropic/models`;
  const client = lazily(async () => {
    const { GoogleAuth } = await import("google-auth-library");
    return new GoogleAuth({ scopes: SCOPE, projectId, keyFilename: env.GOOGLE_APPLICATION_CREDENTIALS }).getClient();
  });
  const authorize = async () => Object.fromEntries(await (await client()).getRequestHeaders());

  return async (call) => {
    const { "anthropic-version": version, ...headers } = call.headers;
    const { counts } = call;
    const model = counts ? "count-tokens" : modelSegment(call.model);
    const body = {
      ...call.body,
      model: counts ? call.model : undefined,
      anthropic_version: cloudVersion(version, OWN_VERSION),
    };
    const auth = endpoint.headers.authorization ? {} : await credentialsFrom("Google", authorize(), call.signal);
    return {
      url: urlUnder(endpoint.baseUrl, `${models}/${model}:${call.stream ? "streamRawPredict" : "rawPredict"}`),
      headers: { ...headers, ...auth, ...endpoint.headers },
      body: call.writer.write(body),
      secrets: [auth.authorization],
    };
  };
}
