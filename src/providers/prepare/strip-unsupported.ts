import type { ModelRequest } from "../../core/request.ts";
import { type DialectName, wireIn } from "../../core/wire.ts";
import type { UpstreamRequest } from "../../dialects/dialect.ts";

/** What a provider rejects, whichever of its models is asked. */
export type Strictness = {
  /** Top-level request fields that it doesn't know. */
  readonly omit?: readonly string[];
  /** The only Messages betas that it knows, with or without their dates. */
  readonly betas?: readonly string[];
};

const betasIn = (header = "") => header.match(/[^,\s]+/g) ?? [];

const knows = ({ betas }: Strictness, beta: string) =>
  !betas || betas.includes(beta) || betas.includes(beta.replace(/-[\d-]{8,}$/, ""));

/** The request without what the provider would reject it for. */
export function stripUnsupported(outgoing: UpstreamRequest, strictness: Strictness): UpstreamRequest {
  if (!strictness.omit && !strictness.betas) return outgoing;
  const { "anthropic-beta": sent, ...headers } = outgoing.headers;
  const betas = betasIn(sent).filter((beta) => knows(strictness, beta));
  return {
    body: Object.fromEntries(Object.entries(outgoing.body).filter(([field]) => !strictness.omit?.includes(field))),
    headers: betas.length ? { ...headers, "anthropic-beta": betas.join(",") } : headers,
  };
}

/** What `stripUnsupported` takes out of all that the client sent. */
export function unsupportedFields(request: ModelRequest, dialect: DialectName, strictness: Strictness): string[] {
  const sent = wireIn(dialect, request)?.json;
  if (!sent) return [];
  const betas = betasIn(request.headers?.["anthropic-beta"]);
  return [
    ...(strictness.omit ?? []).filter((field) => sent[field] !== undefined),
    ...betas.filter((beta) => !knows(strictness, beta)),
  ];
}
