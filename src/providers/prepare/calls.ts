import { extend } from "../../core/extend.ts";
import { digest } from "../../core/ids.ts";
import type { Profile } from "../../core/profile.ts";
import type { Call, Message, Part } from "../../core/transcript.ts";
import { isSameList, onceWhileSame } from "../../reuse/lasting.ts";
import { withResultsInPlace } from "./call-results.ts";

/** Gives every call a legal, unique id and a result right after it. */
export function prepareCalls(messages: readonly Message[], legalId: RegExp, profile: Profile): Message[] {
  const idFor = idMaker(legalId, profile);
  /** By the client's id, the new ids of the calls that are yet to be answered. */
  const waiting = new Map<string, string[]>();
  function newIdOf(part: Part): string {
    if (part.kind === "result") return waiting.get(part.callId)?.shift() ?? part.callId;
    if (part.kind !== "call") return "";
    const id = idFor(part);
    const earlier = waiting.get(part.id);
    if (earlier) earlier.push(id);
    else waiting.set(part.id, [id]);
    return id;
  }
  return withResultsInPlace(messages).map((message) => withIds(message, message.parts.map(newIdOf)));
}

const withIds = onceWhileSame((message: Message, ids: readonly string[]): Message => {
  const parts = message.parts.map((part, at) => withId(part, ids[at] as string));
  return isSameList(parts, message.parts) ? message : extend(message, { parts });
});

function withId(part: Part, id: string): Part {
  if (part.kind === "call" && part.id !== id) return extend(part, { id });
  return part.kind === "result" && part.callId !== id ? extend(part, { callId: id }) : part;
}

/** A call's new id depends only on the calls before it, so that a longer history keeps the same ids. */
function idMaker(legalId: RegExp, { call_id_length: length }: Profile) {
  const legal = length ? new RegExp(`^[A-Za-z0-9]{${length}}$`) : legalId;
  const used = new Set<string>();
  return (call: Call): string => {
    let id = call.issuedId ?? call.id;
    while (!legal.test(id) || used.has(id)) {
      const hash = digest(`${used.size} ${id}`, length ?? 24);
      id = length ? hash : `call_${hash}`;
    }
    used.add(id);
    return id;
  };
}
