// What the dialects share in reading and writing content.
import * as z from "zod";
import { anObject, check } from "../core/check.ts";
import { isObject, type JsonObject, objectOf, parseJson } from "../core/json.ts";
import { type CacheMark, type Media, type Message, type Part, text } from "../core/transcript.ts";
import { type DialectName, wireIn } from "../core/wire.ts";

const typed = z.object({ type: z.string() });

export const readType = (json: JsonObject, at: string): string => check(typed, json, at).type;

export const readEach = <T>(list: readonly unknown[], at: string, read: (item: JsonObject, at: string) => T): T[] =>
  list.map((item, index) => read(isObject(item) ? item : check(anObject, item, `${at}.${index}`), `${at}.${index}`));

export function readContent(
  content: string | readonly unknown[] | null | undefined,
  at: string,
  readPart: (part: JsonObject, at: string) => Part,
): Part[] {
  return typeof content === "string" ? [text(content)] : readEach(content ?? [], at, readPart);
}

export const readCacheMark = ({ cache_control }: JsonObject): CacheMark | undefined =>
  isObject(cache_control) ? cache_control : undefined;

export const cacheControl = (mark: CacheMark | undefined) => mark && { type: "ephemeral", ...mark };

export function readSource(url: string): Media["source"] {
  const [head, mediaType] = /^data:([^;,]{1,100})(?:;[^;,]{1,100}){0,4}?;base64,/i.exec(url) ?? [];
  return head && mediaType ? { mediaType, base64: url.slice(head.length) } : { url };
}

export const urlOf = (source: Media["source"]): string =>
  "url" in source ? source.url : `data:${source.mediaType};base64,${source.base64}`;

/** Providers need a call's arguments to be an object, so anything else that a model wrote is wrapped in one. */
export function argumentsObject(raw: string): JsonObject {
  const parsed = raw.trim() ? parseJson(raw) : {};
  return isObject(parsed) ? parsed : { invalid_json: raw };
}

export const argumentsText = (raw: string): string =>
  isObject(parseJson(raw)) ? raw : JSON.stringify(argumentsObject(raw));

/** Whether code that the provider runs made this call. Anthropic and OpenAI both say so in its `caller`. */
export const isCalledByCode = (part: Part): boolean =>
  part.kind === "call" && (objectOf(part.wire?.json.caller).type ?? "direct") !== "direct";

/** Joins neighbours of one role, except those that were separate messages in this same dialect. */
export function mergeNeighbours(messages: readonly Message[], dialect: DialectName): Message[] {
  const merged: Message[] = [];
  let joined: Part[] | undefined;
  for (const message of messages) {
    const last = merged.at(-1);
    if (last?.role !== message.role || (wireIn(dialect, last) && wireIn(dialect, message))) {
      merged.push(message);
      joined = undefined;
      continue;
    }
    joined ??= [...last.parts];
    for (const part of message.parts) joined.push(part);
    merged[merged.length - 1] = { role: last.role, parts: joined, wire: wireIn(dialect, last) ?? message.wire };
  }
  return merged;
}

/** Sorts a request's unread fields into those that a translation can do without and those that it can't. */
export function unreadFields(
  body: JsonObject,
  read: ReadonlySet<string>,
  requiredWhen: Readonly<Record<string, (value: unknown) => boolean>>,
) {
  const unread = Object.keys(body).filter((field) => !read.has(field) && body[field] != null);
  const isRequired = (field: string) => Object.hasOwn(requiredWhen, field) && requiredWhen[field]?.(body[field]);
  return { droppableFields: unread.filter((field) => !isRequired(field)), requiredFields: unread.filter(isRequired) };
}
