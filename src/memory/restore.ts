import { isDeepStrictEqual } from "node:util";
import { parseJson } from "../core/json.ts";
import {
  type Call,
  isCall,
  isResult,
  isText,
  type Mark,
  type Message,
  type Part,
  type Trigger,
  textOf,
} from "../core/transcript.ts";
import { unspaced } from "./replies.ts";

/** What a reply really was. With content storage off, only `conversation` and `marks` are kept. */
export type ReplyRecord = {
  readonly conversation?: string;
  readonly messages?: readonly Message[];
  readonly marks?: readonly Mark[];
  /** What the first release kept in place of `marks`. */
  readonly triggers?: readonly Trigger[];
};

/** The recorded messages in place of the visible ones, keeping the client's cache mark and its edits. */
export function restore(visible: readonly Message[], record: ReplyRecord): readonly Message[] {
  const { messages, triggers = [], marks = triggers.map((trigger) => ({ trigger })) } = record;
  if (!messages) return [...visible, ...marks.map((mark): Message => ({ role: "user", parts: [], ...mark }))];
  const replayed = visible.flatMap(({ parts }) => parts);
  const cache = replayed.findLast((part) => part.cache)?.cache;
  const last = messages.findLastIndex(({ role }) => role === "assistant");
  const reword = (message: Message, index: number) =>
    message.role === "assistant"
      ? { ...message, parts: withText(message.parts, index === last ? replayed : []) }
      : message;
  const worded = isReworded(replayed, messages) ? messages.map(reword) : messages;
  return worded.map((message, index) => {
    if (index !== last) return message;
    const parts = withCalls(message.parts, replayed.filter(isCall), messages);
    const end = parts.findLastIndex((part) => part.kind !== "reasoning");
    return { ...message, parts: parts.map((part, at) => (cache && at === end ? { ...part, cache } : part)) };
  });
}

/**
 * Only a reply with calls can be found after its text has changed. The client was shown the text of every round, or
 * of the last. Many clients replay calls without any text, which is no edit.
 */
function isReworded(replayed: readonly Part[], record: readonly Message[]): boolean {
  const theirs = textOf(replayed);
  if (!theirs.trim() || !replayed.some(isCall)) return false;
  const rounds = record.filter(({ role }) => role === "assistant").map(({ parts }) => textOf(parts));
  return ![rounds.join(""), rounds.at(-1) ?? ""].some((ours) => ours === theirs || unspaced(ours) === unspaced(theirs));
}

/** Puts the replayed text in place of the recorded text, after any thinking. */
function withText(parts: readonly Part[], replayed: readonly Part[]): Part[] {
  const others: Part[] = parts.filter((part) => !isText(part));
  const at = others.findIndex((part) => part.kind !== "reasoning");
  return others.toSpliced(at < 0 ? others.length : at, 0, ...replayed.filter(isText));
}

/** The client's calls are the ones that it replays: it may have edited some, left some out, or added its own. */
function withCalls(parts: readonly Part[], replayed: readonly Call[], record: readonly Message[]): Part[] {
  const recorded = record.flatMap((message) => message.parts);
  const known = new Set(recorded.filter(isCall).map(({ id }) => id));
  const ours = new Set(recorded.filter(isResult).map(({ callId }) => callId));
  const theirs = new Map(replayed.map((call) => [call.id, call]));
  const kept = parts.flatMap((part): Part[] => {
    if (!isCall(part) || ours.has(part.id)) return [part];
    const call = theirs.get(part.id);
    return call ? [withEdit(part, call)] : [];
  });
  return kept.concat(replayed.filter(({ id }) => !known.has(id)));
}

/** A person may have changed a call before running it, and the model should know what really ran. */
function withEdit(call: Call, { arguments: edited }: Call): Call {
  if (edited === call.arguments) return call;
  const same = !call.form && isDeepStrictEqual(parseJson(edited), parseJson(call.arguments));
  return same ? call : { ...call, arguments: edited };
}
