import { extend } from "../../core/extend.ts";
import type { Profile } from "../../core/profile.ts";
import type { DialectName } from "../../core/wire.ts";
import type { UpstreamRequest } from "../../dialects/dialect.ts";
import type { JsonWriter } from "../../reuse/json-writer.ts";

/** A dialect's request, and where in its API it goes. */
export type ApiRequest = UpstreamRequest & {
  readonly dialect: DialectName;
  readonly path: string;
  /** It asks for a count of the prompt, and not for a reply. */
  readonly counts: boolean;
  readonly model: string;
  readonly profile: Profile;
  readonly stream: boolean;
  readonly signal: AbortSignal;
  readonly writer: JsonWriter;
};

export type HttpRequest = {
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Buffer;
  /** Credentials fetched for this request, which must never appear in an error. */
  readonly secrets?: readonly (string | undefined)[];
};

/** How a dialect's requests reach one provider: addressing and authentication. */
export type Transport = (call: ApiRequest) => Promise<HttpRequest> | HttpRequest;

/** Where a provider is, and the headers that go with every request, a configured key among them. */
export type ProviderAddress = { readonly baseUrl: string; readonly headers: Readonly<Record<string, string>> };

/** Adds a path to a base URL. Either may have a query. */
export const urlUnder = (baseUrl: string, path: string): string =>
  baseUrl.replace(/\/*(\?|$)/, (_, query) => path + (query && path.includes("?") ? "&" : query));

/** Plain HTTP with fixed headers, which is what nearly every provider takes. */
export const plainTransport =
  ({ baseUrl, headers }: ProviderAddress): Transport =>
  (call) => ({
    url: urlUnder(baseUrl, call.path),
    headers: extend(call.headers, headers),
    body: call.writer.write(call.body),
  });
