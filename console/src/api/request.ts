import { stringifyExact } from "../../../src/core/exact-json.ts";

const TIMEOUT_MS = 15_000;

export class Refusal extends Error {
  readonly status: number;
  /** The request's field that was refused. The message then begins with it. */
  readonly field?: string;

  constructor(status: number, message: string, field?: string) {
    super(message);
    this.status = status;
    this.field = field;
  }
}

export type RequestOptions = {
  readonly method?: string;
  readonly body?: unknown;
  readonly headers?: Record<string, string>;
  readonly keepalive?: boolean;
  readonly signal?: AbortSignal;
  /** The answer is a stream, which may take as long as it likes. */
  readonly streamed?: boolean;
};

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Resolves with a successful response. Otherwise throws an error whose message is fit to show. */
export async function request(path: string, { body, streamed, ...init }: RequestOptions): Promise<Response> {
  const content = body === undefined ? {} : { method: "POST", body: stringifyExact(body) };
  const timeout = streamed ? undefined : AbortSignal.timeout(TIMEOUT_MS);
  const signal = AbortSignal.any([init.signal, timeout].filter((each) => each !== undefined));
  const response = await fetch(path, { ...content, ...init, signal }).catch(() => {
    throw new Error(
      timeout?.aborted
        ? `The gateway did not answer within ${TIMEOUT_MS / 1000} seconds.`
        : "The gateway can't be reached. Check that it is running, and your connection.",
    );
  });
  if (response.ok) return response;
  const { message, param } = (await response.json().catch(() => undefined))?.error ?? {};
  throw new Refusal(response.status, message ?? `The gateway answered with status ${response.status}.`, param);
}

export type Query = Record<string, string | number | null | undefined>;

/** A path with the parameters that have a value. An empty one counts: `key=` asks for turns that had no key. */
export function withQuery(path: string, parameters: Query): string {
  const given = Object.entries(parameters).flatMap(([name, value]) => (value == null ? [] : [[name, String(value)]]));
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}
