import type { JsonObject } from "../../core/json.ts";
import type { ModelRequest } from "../../core/request.ts";
import { type DialectName, wireIn } from "../../core/wire.ts";

/** What a provider rejects, whichever of its models is asked. */
export type Strictness = {
  /** Top-level request fields that it doesn't know. */
  readonly omit?: readonly string[];
  /** The only Messages betas that it knows, with or without their dates. */
  readonly betas?: readonly string[];
};

/** The body without the fields that the provider would reject it for. */
export const stripUnsupported = (body: JsonObject, { omit }: Strictness): JsonObject =>
  omit ? Object.fromEntries(Object.entries(body).filter(([field]) => !omit.includes(field))) : body;

/** What `stripUnsupported` takes out of all that the client sent. */
export function unsupportedFields(request: ModelRequest, dialect: DialectName, { omit = [] }: Strictness): string[] {
  const sent = wireIn(dialect, request)?.json ?? {};
  return omit.filter((field) => sent[field] !== undefined);
}
