import { type Dispatcher, EnvHttpProxyAgent } from "undici";
import { type Ending, eventsOf, type Sink } from "../core/events.ts";
import { Fault, messageOf } from "../core/fault.ts";
import { isObject, objectOf, parseJson } from "../core/json.ts";
import type { Dialect } from "../dialects/dialect.ts";
import { dialects } from "../dialects/index.ts";
import { PartStream } from "../dialects/part-stream.ts";
import { upstreamFault } from "../dialects/upstream-fault.ts";
import { countOf } from "../dialects/usage.ts";
import type { Environment } from "../models/presets.ts";
import type { Carrier, HttpRequest } from "./carrier.ts";
import type { Exchange, Provider } from "./provider.ts";

export type Network = { readonly dispatcher: Dispatcher; readonly maxReplyBytes: number };

/** Honours the proxy variables, but never sends loopback traffic through a proxy. */
export function openNetwork(env: Environment, idleMs: number, maxReplyBytes: number): Network {
  const noProxy = env.no_proxy ?? env.NO_PROXY ?? "";
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: env.http_proxy ?? env.HTTP_PROXY ?? "",
    httpsProxy: env.https_proxy ?? env.HTTPS_PROXY ?? "",
    noProxy: noProxy === "*" ? noProxy : `localhost,127.0.0.1,[::1],${noProxy}`,
    headersTimeout: Math.ceil(idleMs),
    bodyTimeout: Math.ceil(idleMs),
  });
  return { dispatcher, maxReplyBytes };
}

type Response = Dispatcher.ResponseData;

/** The part of a provider that speaks its dialect over HTTP. */
export function overHttp(name: string, carrier: Carrier, network: Network): Pick<Provider, "send" | "countTokens"> {
  async function post({ url, headers, body }: HttpRequest, { dialect, signal }: Exchange): Promise<Response> {
    const { origin, pathname, search } = new URL(url);
    const options = { origin, path: pathname + search, method: "POST", body, signal };
    const response = await network.dispatcher
      .request({ ...options, headers: { "content-type": "application/json", ...headers } })
      .catch((error) => {
        throw networkFault("upstream_unreachable", `could not reach ${origin}`, error);
      });
    if (response.statusCode < 300) return response;
    const text = carrier.secrets.reduce((all, secret) => all.replaceAll(secret, "[redacted]"), await readAll(response));
    throw upstreamFault(dialect, parseJson(text) ?? (text || `HTTP ${response.statusCode}`), {
      status: response.statusCode,
      retryAfterMs: retryAfter(response.headers),
    });
  }

  /** Hands each chunk to `take`, and reads on once that has settled. */
  async function pump({ body }: Response, take: (chunk: Buffer) => unknown): Promise<void> {
    let size = 0;
    try {
      for await (const chunk of body) {
        size += chunk.length;
        if (size > network.maxReplyBytes)
          throw new Fault("upstream_error", "the reply is larger than limits.reply_mb", { status: 501 });
        const taking = take(chunk);
        if (taking instanceof Promise) await taking;
      }
    } catch (error) {
      throw error instanceof Fault ? error : networkFault("upstream_broken", "the reply broke off", error);
    }
  }

  async function readAll(response: Response): Promise<string> {
    const chunks: Buffer[] = [];
    await pump(response, (chunk) => chunks.push(chunk));
    return Buffer.concat(chunks).toString();
  }

  async function readWhole(response: Response, dialect: Dialect, sink: Sink): Promise<Ending> {
    const body = parseJson(await readAll(response));
    if (!isObject(body))
      throw new Fault("upstream_broken", "the reply is not a JSON object; check the provider's base_url");
    const { parts, ...ending } = dialect.readReply(body);
    await sink([{ type: "start", usage: ending.usage, wire: ending.wire }, ...parts.flatMap(eventsOf)]);
    return ending;
  }

  async function readStreamed(response: Response, dialect: Dialect, sink: Sink): Promise<Ending> {
    const parts = new PartStream();
    const reader = dialect.readStream(parts);
    const feed = carrier.unframe(reader.read);
    const flush = () => {
      const events = parts.take();
      return events.length ? sink(events) : undefined;
    };
    try {
      await pump(response, (chunk) => {
        feed(chunk);
        return flush();
      });
      const ending = reader.end();
      if (!ending) throw new Fault("upstream_broken", "the stream ended before the reply did");
      return ending;
    } finally {
      // Whatever preceded an error in its chunk is still part of the reply.
      await flush();
    }
  }

  /** Says which provider failed, and blames it and not the client for a reply that we couldn't read. */
  function attributed(error: unknown): unknown {
    if (!(error instanceof Fault) || error.code === "aborted") return error;
    const message = carrier.secrets.reduce((all, secret) => all.replaceAll(secret, "[redacted]"), error.message);
    if (error.param) return new Fault("upstream_broken", `${name} sent a malformed reply: ${message}`);
    const { status, retryAfterMs, wire } = error;
    return new Fault(error.code, wire ? message : `${name}: ${message}`, { status, retryAfterMs, wire });
  }

  const addressed = ({ dialect, request, profile }: Exchange, path: string, only?: ReadonlySet<string>) => {
    const { body, headers } = dialects[dialect].writeRequest(request, profile);
    const sent = only ? Object.fromEntries(Object.entries(body).filter(([field]) => only.has(field))) : body;
    return carrier.address({ body: sent, headers, path, model: request.model, stream: request.stream });
  };

  return {
    async send(exchange, sink) {
      const dialect = dialects[exchange.dialect];
      try {
        const response = await post((await addressed(exchange, dialect.path)) as HttpRequest, exchange);
        const streams =
          exchange.request.stream && !String(response.headers["content-type"]).startsWith("application/json");
        return await (streams ? readStreamed : readWhole)(response, dialect, sink);
      } catch (error) {
        throw attributed(error);
      }
    },
    async countTokens(exchange) {
      const request = exchange.dialect === "messages" && (await addressed(exchange, "/messages/count_tokens", COUNTED));
      if (!request) return undefined;
      return countOf(objectOf(parseJson(await readAll(await post(request, exchange)))).input_tokens);
    },
  };
}

/** The fields that Anthropic's token counter takes. */
const COUNTED = new Set([
  "model",
  "messages",
  "system",
  "tools",
  "tool_choice",
  "thinking",
  "output_config",
  "mcp_servers",
  "context_management",
]);

function networkFault(code: "upstream_unreachable" | "upstream_broken", what: string, error: unknown): Fault {
  const { code: reason } = error as { code?: string };
  if (reason === "UND_ERR_HEADERS_TIMEOUT" || reason === "UND_ERR_BODY_TIMEOUT") {
    return new Fault("timeout", "it sent nothing within timeouts.idle_s");
  }
  return new Fault(code, `${what} (${reason ?? messageOf(error)})`);
}

function retryAfter(headers: Response["headers"]): number | undefined {
  const [ms, after] = [headers["retry-after-ms"], headers["retry-after"]];
  const wait = ms ? Number(ms) : Number(after) * 1000 || Date.parse(String(after)) - Date.now();
  return after === "0" || wait < 0 ? 0 : Number.isFinite(wait) ? wait : undefined;
}
