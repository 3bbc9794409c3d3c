import { asAdvisorBlocks, type Bulletin, type Display } from "../../clients/display/display.ts";
import { endHeadline, handoverHeadline, startHeadline } from "../../clients/display/headlines.ts";
import { NATIVE_ADVISOR } from "../../core/advisors.ts";
import { eventsOf } from "../../core/events.ts";
import { replyText } from "../../core/transcript.ts";
import { clientOf } from "../../dialects/index.ts";
import type { LoopHook } from "../../loop/hooks.ts";
import type { Notice } from "../../loop/notices.ts";
import type { PreparedTurn } from "../turn/prepare-turn.ts";

/** Shows a route's consultations and handovers to the person at the client. */
export function showAdviceHook(turn: PreparedTurn): LoopHook | undefined {
  const display = displayFor(turn);
  if (!display) return undefined;
  const started = new Set<string>();
  let answerOnScreen: string | undefined;
  return {
    afterRound(_reply, parts) {
      if (turn.speaker.isInteractive) answerOnScreen = replyText(parts);
    },
    hear(notice, { show }) {
      if (notice.type === "consultation_start") started.add(notice.id);
      const isShownAlready = notice.type !== "handover" && notice.declared;
      const parts = isShownAlready ? [] : display(bulletinOf(notice, started, answerOnScreen));
      return parts.length ? show(parts.flatMap(eventsOf)) : undefined;
    },
  };
}

function displayFor({ route, sent, speaker }: PreparedTurn): Display | undefined {
  const { agent, role } = speaker;
  // A program reads a side request's reply, and one in a given format.
  if (!route || role === "side" || sent.format || !(route.show_advice ?? agent)) return undefined;
  if (clientOf(sent)?.advisorBlocks) return asAdvisorBlocks(NATIVE_ADVISOR);
  return agent?.display ?? asAdvisorBlocks("conferee:advisor");
}

function bulletinOf(notice: Notice, started: ReadonlySet<string>, answerOnScreen: string | undefined): Bulletin {
  if (notice.type === "handover") return { type: "handover", headline: handoverHeadline(notice) };
  const { id, trigger } = notice;
  const followsAnswer = trigger === "done";
  if (notice.type === "consultation_start")
    return { type: "start", id, followsAnswer, headline: startHeadline(notice) };
  const { outcome, record } = notice;
  const isLast = followsAnswer && (record.status === "error" || record.verdict === "approve");
  return {
    type: "end",
    id,
    followsAnswer,
    headline: endHeadline(record),
    outcome,
    started: started.has(id),
    isLast,
    answerOnScreen,
  };
}
