import type { Wire } from "./wire.ts";

const STATUS = {
  invalid_request: 400,
  invalid_config: 400,
  context_overflow: 400,
  unauthenticated: 401,
  budget_exceeded: 402,
  forbidden: 403,
  not_found: 404,
  model_not_found: 404,
  conflict: 409,
  too_large: 413,
  rate_limited: 429,
  aborted: 499,
  internal: 500,
  upstream_error: 502,
  upstream_unreachable: 502,
  upstream_broken: 502,
  refused: 502,
  empty_reply: 502,
  store_unavailable: 503,
  timeout: 504,
  overloaded: 529,
} as const;

export type FaultCode = keyof typeof STATUS;

type Details = {
  /** Overrides the code's usual HTTP status, so that an upstream's status is kept. */
  readonly status?: number;
  /** The request field at fault. */
  readonly param?: string;
  readonly retryAfterMs?: number;
  /** The provider asks that the request not be sent again. */
  readonly noRetry?: boolean;
  /** The upstream's own error object. */
  readonly wire?: Wire;
  readonly cause?: unknown;
};

/** A failure with a stable code and a message that is safe to show to the caller. */
export class Fault extends Error {
  override readonly name = "Fault";
  readonly code: FaultCode;
  readonly status: number;
  readonly param?: string;
  readonly retryAfterMs?: number;
  readonly noRetry?: boolean;
  readonly wire?: Wire;

  constructor(code: FaultCode, message: string, details: Details = {}) {
    super(message, "cause" in details ? { cause: details.cause } : undefined);
    this.code = code;
    this.status = details.status ?? STATUS[code];
    this.param = details.param;
    this.retryAfterMs = details.retryAfterMs;
    this.noRetry = details.noRetry;
    this.wire = details.wire;
  }
}

export const invalid = (param: string, problem: string): Fault =>
  new Fault("invalid_request", `${param}: ${problem}`, { param });

/** Anything that is not a Fault is a bug of ours, whose details belong in the log and not in a reply. */
export const asFault = (error: unknown): Fault =>
  error instanceof Fault
    ? error
    : new Fault("internal", "Conferee failed unexpectedly; see its log.", { cause: error });

/** Why work under a signal failed. Once that is aborted, its reason is the cause, whatever was thrown. */
export function faultUnder({ aborted, reason }: AbortSignal, error?: unknown): Fault {
  if (!aborted) return asFault(error);
  return reason instanceof Fault ? reason : new Fault("aborted", "The caller cancelled the call.");
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
