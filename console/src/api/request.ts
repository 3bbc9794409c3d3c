import { stringifyExact } from "../../../src/core/exact-json.ts";

export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export type Sending = {
  readonly method?: string;
  readonly body?: unknown;
  readonly headers?: Record<string, string>;
  readonly keepalive?: boolean;
  readonly signal?: AbortSignal;
};

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Resolves with a successful response. Otherwise throws an error whose message is fit to show. */
export async function request(path: string, { body, ...init }: Sending): Promise<Response> {
  const content = body === undefined ? {} : { method: "POST", body: stringifyExact(body) };
  const response = await fetch(path, { ...content, ...init }).catch(() => {
    throw new Error("The gateway can't be reached. Check that it is running, and your connection.");
  });
  if (response.ok) return response;
  const said = await response.json().catch(() => undefined);
  throw new Refusal(response.status, said?.error?.message ?? `The gateway answered with status ${response.status}.`);
}

/** A path with the parameters that have a value. */
export function withQuery(path: string, parameters: Record<string, string | number | null | undefined>): string {
  const given = Object.entries(parameters).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}
