// A reply's text is the client's to edit, so a restored reply says what the client's copy says.
import { isText, type Message, type Part, type Text, textOf } from "../core/transcript.ts";
import { isOmitted, type OmittedText, withText } from "./omit.ts";

/** The recorded messages with the text that the client replayed. `last` is the place of the last round. */
export function withClientText(
  messages: readonly Message[],
  last: number,
  replayed: readonly Part[],
): readonly Message[] {
  const theirs = textOf(replayed);
  const ours = messages.flatMap(({ role, parts }) => (role === "assistant" ? parts.filter(isText) : []));
  if (ours.some(isOmitted)) {
    const pieces = cut(theirs, ours.filter(isOmitted));
    return pieces ? reworded(messages, pieces) : withOnlyText(messages, last, replayed);
  }
  // Many clients replay calls without any text, which is no edit.
  if (!/\S/.test(theirs)) return messages;
  const [only] = ours;
  if (only && ours.length === 1) return only.text === theirs ? messages : reworded(messages, new Map([[only, theirs]]));
  // The client was shown the text of every round, or of the last.
  const lastRound = messages[last]?.parts.filter(isText) ?? [];
  return isJoined(theirs, ours) || isJoined(theirs, lastRound) ? messages : withOnlyText(messages, last, replayed);
}

/** Whether `whole` is these texts in a row. Clients differ in the white space that they put around each. */
function isJoined(whole: string, texts: readonly Text[]): boolean {
  let rest = whole;
  for (const { text } of texts) {
    const words = text.trim();
    rest = rest.trimStart();
    if (!rest.startsWith(words)) return false;
    rest = rest.slice(words.length);
  }
  return !rest.trim();
}

/** Shares `whole` out among the omitted texts, if their lengths add up. Some dialects put a blank line between rounds. */
function cut(whole: string, omitted: readonly OmittedText[]): Map<Part, string> | undefined {
  let spare = omitted.reduce((left, { length }) => left - length, whole.length);
  let at = 0;
  const pieces = new Map<Part, string>();
  for (const part of omitted) {
    if (at > 0 && spare > 0 && whole.startsWith("\n\n", at)) {
      at += 2;
      spare -= 2;
    }
    pieces.set(part, whole.slice(at, at + part.length));
    at += part.length;
  }
  return spare === 0 ? pieces : undefined;
}

function reworded(messages: readonly Message[], texts: ReadonlyMap<Part, string>): Message[] {
  const reword = (part: Part) => {
    const text = texts.get(part);
    return text === undefined ? part : withText(part as Text, text);
  };
  return messages.map((message) => ({ ...message, parts: message.parts.map(reword) }));
}

/** Puts all the replayed text in the last round, after any thinking, in place of every round's own. */
function withOnlyText(messages: readonly Message[], last: number, replayed: readonly Part[]): Message[] {
  return messages.map((message, index) => {
    if (message.role !== "assistant") return message;
    const others: Part[] = message.parts.filter((part) => !isText(part));
    const found = others.findIndex((part) => part.kind !== "reasoning");
    const at = found < 0 ? others.length : found;
    const texts = index === last ? replayed.filter(isText) : [];
    return { ...message, parts: others.slice(0, at).concat(texts, others.slice(at)) };
  });
}
