import { type BinaryLike, createHash, createHmac, type Hash, type Hmac } from "node:crypto";
import type { Environment } from "../../core/environment.ts";
import { credentialsFrom, lazily } from "./cloud.ts";
import type { HttpRequest } from "./transport.ts";

/** Signs requests for an AWS service, with the keys in `env` or else through the AWS credential chain. */
export function sigV4(service: string, region: string, env: Environment) {
  const source = lazily(() => credentialSource(env));
  return async (request: HttpRequest, signal: AbortSignal): Promise<HttpRequest> => {
    const { SignatureV4 } = await import("@smithy/signature-v4");
    const finding = source().then((find) => find());
    const credentials = await credentialsFrom("AWS", finding, signal);
    const { protocol, hostname, host, pathname, searchParams } = new URL(request.url);
    const { headers } = await new SignatureV4({ service, region, credentials, sha256: Sha256 }).sign({
      method: "POST",
      protocol,
      hostname,
      path: pathname,
      query: Object.fromEntries(searchParams),
      headers: { ...request.headers, host },
      body: request.body,
    });
    return { ...request, headers, secrets: [credentials.sessionToken, credentials.accessKeyId] };
  };
}

type Credentials = { accessKeyId: string; secretAccessKey: string; sessionToken?: string };

async function credentialSource(env: Environment): Promise<() => Promise<Credentials>> {
  const { AWS_PROFILE: profile, AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  // The chain would do the same, but from `process.env`, which need not be our environment.
  if (accessKeyId && secretAccessKey && !profile) {
    return async () => ({ accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN || undefined });
  }
  const { defaultProvider } = await import("@aws-sdk/credential-provider-node");
  return defaultProvider({ profile });
}

/** Node's SHA-256, in the shape that the signer takes. */
class Sha256 {
  readonly #hash: Hash | Hmac;

  constructor(secret?: unknown) {
    this.#hash = secret ? createHmac("sha256", secret as BinaryLike) : createHash("sha256");
  }

  update(data: unknown): void {
    this.#hash.update(data as BinaryLike);
  }

  async digest(): Promise<Uint8Array> {
    return this.#hash.digest();
  }
}
