import { Fault } from "../../core/fault.ts";
import { objectOf, parseJson } from "../../core/json.ts";
import type { UpstreamRequest } from "../../dialects/dialect.ts";
import { upstreamFault } from "../../dialects/upstream-fault.ts";
import { maskCredentials } from "../../redact/known-secrets.ts";
import { JsonWriter } from "../../reuse/json-writer.ts";
import { withExtraBody } from "../prepare/extra-body.ts";
import { type Strictness, stripUnsupported } from "../prepare/strip-unsupported.ts";
import type { Provider, SendOptions } from "../provider.ts";
import type { Network } from "./network.ts";
import { LimitExceeded, type ProviderResponse, post } from "./post.ts";
import { readResponseText, receiveStream, receiveWhole } from "./receive.ts";
import type { Transport } from "./transport.ts";

type Connection = {
  readonly name: string;
  readonly transport: Transport;
  readonly strictness: Strictness;
  /** Text that must never appear in an error. */
  readonly secrets: readonly string[];
};

/** The part of a provider that speaks its dialect over HTTP. */
export function overHttp(connection: Connection, network: Network): Pick<Provider, "send" | "countTokens"> {
  function write({ dialect, request, profile }: SendOptions): UpstreamRequest {
    const { body, headers } = dialect.writeRequest(request, profile);
    return { body: withExtraBody(stripUnsupported(body, connection.strictness), profile.extra_body), headers };
  }

  /** This is not part of `call`, so that the body's objects can be garbage-collected while the reply is awaited. */
  const toHttpRequest = (
    { request: { model, stream }, dialect, profile, signal, writer = new JsonWriter() }: SendOptions,
    path: string,
    outgoing: UpstreamRequest,
    counts = false,
  ) =>
    connection.transport({ dialect: dialect.name, model, stream, profile, signal, writer, path, counts, ...outgoing });

  async function call<T>(
    { dialect, signal, onSent }: SendOptions,
    sending: ReturnType<Transport>,
    read: (response: ProviderResponse) => Promise<T>,
  ): Promise<T> {
    const request = await sending;
    const mask: Mask = (value) => maskCredentials(value, [...connection.secrets, ...(request.secrets ?? [])]);
    try {
      const response = await post(network, request, { signal, onSent });
      if (response.status < 300) return await read(response);
      const text = await readResponseText(response, network);
      throw upstreamFault(dialect.name, mask(parseJson(text) ?? (text || `HTTP ${response.status}`)), response);
    } catch (error) {
      throw blamedOnProvider(error, connection.name, mask);
    }
  }

  return {
    send(options, sink) {
      const { dialect } = options;
      const { model, stream } = options.request;
      return call(options, toHttpRequest(options, dialect.pathFor(model, stream), write(options)), (response) => {
        const streams = stream && !response.contentType.startsWith("application/json");
        return (streams ? receiveStream : receiveWhole)(response, network, options, sink);
      });
    },
    async countTokens(options) {
      const { counting } = options.dialect;
      if (!counting) return undefined;
      const { body, headers } = write(options);
      const sending = toHttpRequest(
        options,
        counting.pathFor(options.request.model),
        { body: counting.body(body), headers },
        true,
      );
      return call(options, sending, async (response) =>
        counting.read(objectOf(parseJson(await readResponseText(response, network)))),
      );
    },
  };
}

type Mask = <T>(value: T) => T;

/** Says which provider failed, and blames it and not the client for a reply that we couldn't read. */
function blamedOnProvider(error: unknown, provider: string, mask: Mask): unknown {
  if (!(error instanceof Fault) || error.code === "aborted" || error instanceof LimitExceeded) return error;
  const { message, wire } = mask({ message: error.message, wire: error.wire });
  if (error.param) return new Fault("upstream_broken", `${provider} sent a malformed reply: ${message}`);
  const { status, retryAfterMs, noRetry } = error;
  return new Fault(error.code, wire ? message : `${provider}: ${message}`, { status, retryAfterMs, noRetry, wire });
}
