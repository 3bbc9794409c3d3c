import { isMinted } from "../core/ids.ts";
import { isCall, isResult, type Message, type Part, partsOf } from "../core/transcript.ts";
import { comparableContent, hashOf, replyWords, unspaced } from "./digests.ts";
import { chosenName, type ReplySpan } from "./replies.ts";

/** The keys under which version 0.1.0 stored these replies, in order. They take no account of the user, nor of most results. */
export function firstFormatKeys(
  messages: readonly Message[],
  spans: readonly ReplySpan[],
  conversation?: string,
): string[] {
  const counted = (part: Part) => (isResult(part) && isMinted(part.callId) ? "" : comparableContent(part));
  let before = chosenName(conversation);
  let next = 0;
  return spans.map((span) => {
    const since = messages.slice(next, span.start);
    next = span.end;
    if (span.minted) {
      before = span.key;
      return span.key;
    }
    const reply = partsOf(messages.slice(span.start, span.end));
    const said = since.map(({ role, parts }) => `\0${role}${parts.map(counted).join("")}`);
    const key = hashOf(before + said.join("") + replyWords(reply));
    before = reply.filter(isCall).reduce((all, call) => all + unspaced(call.arguments), key);
    return key;
  });
}
