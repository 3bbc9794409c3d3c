import { type Dispatcher, EnvHttpProxyAgent } from "undici";
import { Fault, messageOf } from "../core/fault.ts";
import type { Environment } from "../models/presets.ts";
import type { HttpRequest } from "./carrier.ts";

export type Network = { readonly dispatcher: Dispatcher; readonly maxReplyBytes: number };

/** A response whose body is still to be read, once. */
export type Response = {
  readonly status: number;
  readonly contentType: string;
  readonly retryAfterMs?: number;
  /** Hands each chunk to `take`, and reads on once that has settled. */
  pump(take: (chunk: Buffer) => unknown): Promise<void>;
  text(): Promise<string>;
};

/** The provider went past one of our limits. Trying it again would only take as long, or cost as much, once more. */
export class LimitPassed extends Fault {}

/** Honours the proxy variables, but never sends loopback traffic through a proxy. */
export function openNetwork(env: Environment, idleMs: number, maxReplyBytes: number): Network {
  const noProxy = env.no_proxy || env.NO_PROXY || "";
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: proxyIn(env, "HTTP_PROXY"),
    httpsProxy: proxyIn(env, "HTTPS_PROXY"),
    noProxy: noProxy === "*" ? noProxy : `localhost,127.0.0.1,[::1],${noProxy}`,
    headersTimeout: Math.ceil(idleMs),
    bodyTimeout: Math.ceil(idleMs),
  });
  return { dispatcher, maxReplyBytes };
}

function proxyIn(env: Environment, variable: string): string {
  const value = env[variable.toLowerCase()] || env[variable];
  if (!value) return "";
  const url = value.includes("://") ? value : `http://${value}`;
  // The value may hold a password, so it is not quoted.
  if (!URL.canParse(url)) throw new Fault("invalid_config", `${variable}: expected a URL, such as http://proxy:3128.`);
  return url;
}

/** Throws a Fault if the provider can't be reached or stays silent, and so does reading the body. */
export async function post(network: Network, request: HttpRequest, signal: AbortSignal): Promise<Response> {
  const { origin, pathname, search } = new URL(request.url);
  const sent = { headers: { "content-type": "application/json", ...request.headers }, body: request.body };
  const { statusCode, headers, body } = await network.dispatcher
    .request({ origin, path: pathname + search, method: "POST", signal, ...sent })
    .catch((error) => {
      throw networkFault("upstream_unreachable", `could not reach ${origin}`, error);
    });

  async function pump(take: (chunk: Buffer) => unknown) {
    let size = 0;
    try {
      for await (const chunk of body) {
        size += chunk.length;
        if (size > network.maxReplyBytes)
          throw new LimitPassed("upstream_error", "The provider's reply is larger than limits.reply_mb.");
        const taking = take(chunk);
        if (taking instanceof Promise) await taking;
      }
    } catch (error) {
      throw error instanceof Fault ? error : networkFault("upstream_broken", "the reply broke off", error);
    }
  }

  async function text() {
    const chunks: Buffer[] = [];
    await pump((chunk) => chunks.push(chunk));
    return Buffer.concat(chunks).toString();
  }

  const retryAfterMs = statusCode < 300 ? undefined : retryAfter(headers);
  return { status: statusCode, contentType: String(headers["content-type"]), retryAfterMs, pump, text };
}

function networkFault(code: "upstream_unreachable" | "upstream_broken", what: string, error: unknown): Fault {
  const { code: reason } = error as { code?: string };
  if (reason === "UND_ERR_HEADERS_TIMEOUT" || reason === "UND_ERR_BODY_TIMEOUT") {
    return new LimitPassed("timeout", "The provider sent nothing within timeouts.idle_s.");
  }
  // A proxy's refusal comes as an abort, and only the message gives its status.
  return new Fault(code, `${what} (${reason && reason !== "UND_ERR_ABORTED" ? reason : messageOf(error)})`);
}

/** `retry-after` is in seconds, or a date. */
function retryAfter({ "retry-after-ms": ms, "retry-after": after }: Dispatcher.ResponseData["headers"]) {
  const readings = [Number(ms), Number(after) * 1000, Date.parse(String(after)) - Date.now()];
  const wait = readings.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(wait, 0);
}
