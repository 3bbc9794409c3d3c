import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import { stringifyExact } from "../core/exact-json.ts";
import { Fault } from "../core/fault.ts";
import { isObject, type JsonObject, parseJson } from "../core/json.ts";
import type { Framing } from "./dialect.ts";

export const unframeSse: Framing = (onData) => {
  const decoder = new StringDecoder();
  const parser = createParser({ onEvent: ({ data }) => data && onData(data) });
  return (chunk) => parser.feed(decoder.write(chunk));
};

export const dataEvent = (data: JsonObject): string => `data: ${stringifyExact(data)}\n\n`;

export const namedEvent = (name: unknown, json: string): string => `event: ${name}\ndata: ${json}\n\n`;

/** An event named for its data's `type`. */
export const typedEvent = (data: JsonObject): string => namedEvent(data.type, stringifyExact(data));

export function eventData(data: string): JsonObject {
  const json = parseJson(data);
  if (!isObject(json)) throw new Fault("upstream_broken", "the stream holds an event that is not a JSON object");
  return json;
}

/** An event that we pass on unread must have a type that can't break out of its `event:` line. */
export const hasPlainType = (data: JsonObject): boolean =>
  typeof data.type === "string" && /^[\w.:-]+$/.test(data.type);
