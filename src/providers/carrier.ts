import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import type { Outgoing } from "../dialects/dialect.ts";

/** A dialect's request, and where in its API it goes. */
export type Call = Outgoing & { readonly path: string; readonly model: string; readonly stream: boolean };

export type HttpRequest = {
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
};

/** How a dialect's requests reach one provider: addressing, authentication and stream framing. */
export type Carrier = {
  /** Undefined if the provider has no such path. */
  address(call: Call): Promise<HttpRequest | undefined> | HttpRequest | undefined;
  /** Returns a function that takes a stream's bytes and calls `onData` with each event's data. */
  unframe(onData: (data: string) => void): (chunk: Buffer) => void;
  /** Text that must never appear in an error. */
  readonly secrets: readonly string[];
};

export function unframeSse(onData: (data: string) => void): (chunk: Buffer) => void {
  const decoder = new StringDecoder();
  const parser = createParser({ onEvent: ({ data }) => data && onData(data) });
  return (chunk) => parser.feed(decoder.write(chunk));
}

/** Plain HTTP with fixed headers, which is what nearly every provider takes. */
export const plainCarrier = (
  baseUrl: string,
  headers: Readonly<Record<string, string>>,
  secrets: readonly string[],
): Carrier => ({
  address: (call) => ({
    url: baseUrl + call.path,
    headers: { ...call.headers, ...headers },
    body: JSON.stringify(call.body),
  }),
  unframe: unframeSse,
  secrets,
});
