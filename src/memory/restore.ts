import { isDeepStrictEqual } from "node:util";
import { parseJson } from "../core/json.ts";
import { type Call, isCall, type Message, type Part, type Trigger } from "../core/transcript.ts";

/** What a reply really was. With content storage off, only `conversation` and `triggers` are kept. */
export type Recorded = {
  readonly conversation?: string;
  readonly messages?: readonly Message[];
  readonly triggers?: readonly Trigger[];
};

/** The recorded messages in place of the visible ones, keeping the client's cache mark and any edit to a call. */
export function restore(visible: readonly Message[], { messages, triggers = [] }: Recorded): readonly Message[] {
  if (!messages) return [...visible, ...triggers.map((trigger) => ({ role: "user", parts: [], trigger }) as const)];
  const parts = visible.flatMap((message) => message.parts);
  const replayed = new Map(parts.filter(isCall).map((call) => [call.id, call]));
  const cache = parts.findLast((part) => part.cache)?.cache;
  const last = messages.findLastIndex((message) => message.role === "assistant");
  return messages.map((message, index) => {
    if (index !== last) return message;
    const edited = message.parts.map((part): Part => (isCall(part) ? withEdit(part, replayed.get(part.id)) : part));
    const end = edited.findLastIndex((part) => part.kind !== "reasoning");
    return { ...message, parts: edited.map((part, at) => (cache && at === end ? { ...part, cache } : part)) };
  });
}

/** A person may have changed a call before running it, and the model should know what really ran. */
function withEdit(call: Call, replayed: Call | undefined): Call {
  if (!replayed || replayed.arguments === call.arguments) return call;
  const same = !call.form && isDeepStrictEqual(parseJson(replayed.arguments), parseJson(call.arguments));
  return same ? call : { ...call, arguments: replayed.arguments };
}
