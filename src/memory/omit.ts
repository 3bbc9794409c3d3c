// A client that says `store: false` sends the reply back itself, so its record leaves out what the client was shown.

import { isDeepStrictEqual } from "node:util";
import { parseExact, stringifyExact } from "../core/exact-json.ts";
import { parseJson } from "../core/json.ts";
import { isCall, isText, type Message, type Part, type Text } from "../core/transcript.ts";
import type { Wired } from "../core/wire.ts";

/** A text of which only the length was stored. */
export type OmittedText = Text & { readonly length: number };

export const isOmitted = (part: Part): part is OmittedText => isText(part) && "length" in part;

/** Stands in a part's wire form for what was left out. */
const OMITTED = "\0omitted";

/** The messages without the texts and arguments that are in `shown`. */
export function omitShown(messages: readonly Message[], shown: readonly Part[]): Message[] {
  const texts = new Set(shown.filter(isText).map(({ text }) => text));
  const calls = new Set(shown.filter(isCall).map(({ id }) => id));
  function omit(part: Part): Part | OmittedText {
    if (isText(part) && part.text && texts.has(part.text))
      return { ...withText(part, OMITTED), length: part.text.length };
    if (!isCall(part) || !calls.has(part.id)) return part;
    // Every dialect writes a call's arguments over those in its wire form.
    const copies = [part.arguments, parseJson(part.arguments)];
    return { ...replacing(part, (value) => copies.some((copy) => isDeepStrictEqual(copy, value)), ""), arguments: "" };
  }
  return messages.map((message) =>
    message.role === "assistant" ? { ...message, parts: message.parts.map(omit) } : message,
  );
}

/** The same part saying something else, in its wire form too. */
export function withText(part: Text | OmittedText, text: string): Text {
  const { length: _, ...rest } = part as OmittedText;
  return { ...replacing(rest, (value) => value === part.text, text), text };
}

/** Only these fields of a wire form repeat a part's content. A text that happens to equal a `type` leaves that alone. */
const CONTENT_FIELDS = new Set(["text", "content", "refusal", "arguments", "input", "args"]);

function replacing<T extends Wired>(part: T, isCopy: (value: unknown) => boolean, replacement: string): T {
  if (!part.wire) return part;
  const replace = (field: string, value: unknown) => (CONTENT_FIELDS.has(field) && isCopy(value) ? replacement : value);
  return { ...part, wire: parseExact(stringifyExact(part.wire, undefined, replace)) };
}
