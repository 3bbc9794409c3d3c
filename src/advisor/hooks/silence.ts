import { Fault } from "../../core/fault.ts";
import { isCall, type Part, said, textOf } from "../../core/transcript.ts";
import type { Tally } from "../../ledger/tally.ts";
import type { LoopHook } from "../../loop/hooks.ts";

const MAX_REMINDERS = 2;
/** In the form of an agent's own notes, so that it is never taken for a person's request. */
const REMINDER = said(
  "user",
  "<system-reminder>\nYour last reply was empty. Carry on with the task now, using the advice above: call a tool, or give your answer.\n</system-reminder>",
);

const saysNothing = (parts: readonly Part[]) => !parts.some(isCall) && !textOf(parts).trim();

/** Small models take advice for the end of their turn. They are asked again, and an empty turn is never a success. */
export function silenceHook(tally: Tally): LoopHook {
  let hasUnusedAdvice = false;
  let isSilent = false;
  let reminders = 0;
  return {
    hear(notice) {
      hasUnusedAdvice ||= notice.type === "consultation_end";
      return undefined;
    },
    afterRound({ stop }, parts) {
      isSilent = hasUnusedAdvice && stop === "end" && saysNothing(parts);
      hasUnusedAdvice = isSilent;
    },
    async review(_calls, { isLastRound }) {
      if (!isSilent || isLastRound || reminders === MAX_REMINDERS) return undefined;
      reminders += 1;
      tally.mended.push("silence");
      return { message: REMINDER, again: true };
    },
    async beforeEnd(_calls, reply, { shown }) {
      if (!isSilent || !saysNothing(shown)) return reply;
      throw new Fault("empty_reply", `${reply.target.id} said nothing after its consultation.`, { noRetry: true });
    },
  };
}
