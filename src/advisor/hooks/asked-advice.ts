import { personsWords } from "../../clients/transcript/notes.ts";
import { startsTask, wasCompacted } from "../../clients/transcript/task.ts";
import { mintCallId } from "../../core/ids.ts";
import { type Message, sinceLastReply } from "../../core/transcript.ts";
import type { LoopHook } from "../../loop/hooks.ts";
import { consultationMark } from "../consultation/consultant.ts";
import { requestWithoutPrompt } from "../consultation/consultation-request.ts";
import type { Advising } from "../resolve/resolve-advisors.ts";

/** As a word of its own: not in an address, a path, a package's name or a code span. */
const MENTION = /(?<![\w@./`-])@advisor(?![\w@/-]|\.\w)/i;

/** Whether a person has written `@advisor` since the executor's last reply. */
export function asksForAdvice(transcript: readonly Message[]): boolean {
  const unanswered = sinceLastReply(transcript);
  // After a compaction, Codex repeats all that the person has said, with no reply between.
  const latest = unanswered.findLast(startsTask);
  if (!latest || wasCompacted(unanswered)) return false;
  return MENTION.test(personsWords(latest));
}

/** Consults once before the executor starts on a message with `@advisor`. */
export function askedAdviceHook({ asked: advisor, consultant }: Advising): LoopHook | undefined {
  if (!advisor) return undefined;
  return {
    async beforeTurn(context) {
      const request = requestWithoutPrompt(mintCallId(), advisor, "user", context.transcript);
      const { outcome } = await consultant.consult(request, context);
      return [consultationMark("user", outcome.status === "ok" ? outcome.advice : undefined)];
    },
  };
}
