import type { CallVerdict, Safeguards } from "../../core/safeguards.ts";
import type { Call, Message } from "../../core/transcript.ts";
import type { LoopHook } from "../../loop/hooks.ts";

/** Gives no verdict on a call that it could not check. */
export type Judge = (call: Call, transcript: readonly Message[]) => Promise<CallVerdict | undefined>;

/** A round with more calls than this is left to the client, and not to as many requests at once. */
const MOST_JUDGED = 32;

/** Gives the client a verdict on each of its calls: the provider's, under the id that the client sees, or the judge's. */
export function verdictsHook(safeguards: Safeguards, judge: Judge | undefined): LoopHook {
  let roundsCalls: readonly Call[] = [];
  const issuedId = (call: Call) => call.issuedId ?? call.id;
  /** A verdict under an id that two calls share is not known to be about either. */
  const isUnique = (call: Call) =>
    roundsCalls.every((other) => other.id === call.id || issuedId(other) !== issuedId(call));

  return {
    afterRound(_reply, parts) {
      roundsCalls = parts.filter((part) => part.kind === "call");
    },
    async beforeEnd(calls, reply, { transcript }) {
      const given = safeguards.read(reply);
      if (!given && (!judge || calls.length > MOST_JUDGED)) return reply;
      const verdictOn = (call: Call) =>
        given ? isUnique(call) && given.get(issuedId(call)) : judge?.(call, transcript);
      const found = await Promise.all(calls.map(verdictOn));
      const verdicts = new Map(calls.flatMap(({ id }, index) => (found[index] ? [[id, found[index]] as const] : [])));
      // A client that gets no results at all falls back on its own checks, but a warning must not be lost that way.
      const isLeftToClient =
        !given && verdicts.size < calls.length && ![...verdicts.values()].some(({ flagged }) => flagged);
      return isLeftToClient ? reply : safeguards.write(reply, verdicts);
    },
  };
}
