import type { ModelRequest } from "../core/request.ts";
import { type Call, isCall } from "../core/transcript.ts";

/** Plain traffic within one dialect keeps its provider's call ids, unless clients would trip over them. */
export function idKeeper({ wire, messages }: ModelRequest): (call: Call) => boolean {
  let used: Set<string> | undefined;
  return ({ id, wire: own }) => {
    if (own?.dialect !== wire?.dialect) return false;
    used ??= new Set(messages.flatMap(({ parts }) => parts.filter(isCall).map((call) => call.id)));
    const keeps = /^[\w-]{1,64}$/.test(id) && !used.has(id);
    used.add(id);
    return keeps;
  };
}
