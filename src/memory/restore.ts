import { isDeepStrictEqual } from "node:util";
import { extend } from "../core/extend.ts";
import { parseJson } from "../core/json.ts";
import { type Call, isCall, isResult, lastReplyIndex, type Message, type Part, partsOf } from "../core/transcript.ts";
import { onceWhileSame } from "../reuse/lasting.ts";
import { withClientText } from "./client-text.ts";
import type { ReplyRecord } from "./reply-record.ts";

/** The recorded messages in place of the visible ones, keeping the client's cache mark and its edits. */
export function restore(visible: readonly Message[], record: ReplyRecord): readonly Message[] {
  const { messages, issuer, triggers = [], marks = triggers.map((trigger) => ({ trigger })) } = record;
  if (!messages) {
    const reply = issuer ? visible.map((message) => ({ ...message, issuer })) : visible;
    return [...reply, ...marks.map((mark): Message => ({ role: "user", parts: [], ...mark }))];
  }
  return withEditsOnce(record, partsOf(visible));
}

const withEditsOnce = onceWhileSame(withEdits);

function withEdits({ messages = [] }: ReplyRecord, replayed: readonly Part[]): Message[] {
  const cache = replayed.findLast((part) => part.cache)?.cache;
  const last = lastReplyIndex(messages);
  return withClientText(messages, last, replayed).map((message, index) => {
    if (index !== last) return message;
    const parts = withCalls(message.parts, replayed.filter(isCall), messages);
    const end = parts.findLastIndex((part) => part.kind !== "reasoning");
    return extend(message, { parts: parts.map((part, at) => (cache && at === end ? extend(part, { cache }) : part)) });
  });
}

/** The client's calls are the ones that it replays: it may have edited some, left some out, or added its own. */
function withCalls(parts: readonly Part[], replayed: readonly Call[], record: readonly Message[]): Part[] {
  const recorded = partsOf(record);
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
  const same = !call.form && call.arguments && isDeepStrictEqual(parseJson(edited), parseJson(call.arguments));
  return same ? call : extend(call, { arguments: edited });
}
