import { handoverMark } from "../../advisor/handover/notes.ts";
import { adviceNote } from "../../advisor/prompts.ts";
import { hasCompactionNote, wasCompacted } from "../../clients/transcript/task.ts";
import { type Message, sinceLastReply, text } from "../../core/transcript.ts";
import type { TurnRecord } from "../../ledger/records.ts";
import type { LoopHook } from "../../loop/hooks.ts";
import type { PreparedTurn } from "../turn/prepare-turn.ts";

/** How many of the conversation's turns with a consultation are searched. */
const MOST_TURNS = 50;

/**
 * An agent's summary of its history leaves out the advice, which the agent never saw. So the first turn after a
 * compaction gets the latest advice from the ledger, and keeps it from then on as a hidden round. The mark of
 * a take-over is lost with the history too, and is put back the same way.
 */
export function carryAdviceHook(turn: PreparedTurn): LoopHook | undefined {
  const { engine, options, sent, speaker, route, advising } = turn;
  const { conversation, caller } = options;
  if (!advising || !conversation || speaker.role !== "main" || !followsCompaction(turn)) return undefined;
  const usersTurns: typeof engine.turns.list = async (filter) =>
    (await engine.turns.list(filter)).filter(({ user }) => user === turn.recalled.user);
  return {
    async beforeTurn() {
      const filter = { key: caller.owner, conversation, route: route?.name, consulted: true, limit: MOST_TURNS };
      const advice = latestAdvice((await usersTurns(filter)).filter(({ model }) => model === sent.model));
      const parts = advice ? [text(adviceNote("compacted", advice))] : [];
      const carried: Message = { role: "user", parts, carried: true };
      const mayBeTakenOver = route?.handoverTo?.rules.takesOver && wasCompacted(sent.messages);
      const latest = mayBeTakenOver ? await usersTurns({ ...filter, consulted: undefined }) : [];
      return endsTakenOver(latest) ? [carried, handoverMark("take_over")] : [carried];
    },
  };
}

function followsCompaction({ sent: { messages }, recalled }: PreparedTurn): boolean {
  if (sinceLastReply(messages).some(hasCompactionNote)) return true;
  // An agent may keep its latest steps after the summary, so only our mark tells the first turn from the later ones.
  const opening = messages.find(({ role }) => role === "user");
  return opening !== undefined && hasCompactionNote(opening) && !recalled.messages.some(({ carried }) => carried);
}

/** The last advice that the main agent's executor read, unless its work has been approved since. Turns come newest first. */
function latestAdvice(turns: readonly TurnRecord[]): string | undefined {
  const last = turns
    .filter(({ subagent, status }) => !subagent && status === "ok")
    .flatMap(({ consultations }) => consultations.toReversed())
    .find(({ status, trigger, verdict }) => status === "ok" && (verdict !== "approve" || trigger === "done"));
  return last?.verdict === "approve" ? undefined : last?.advice;
}

/** Whether the stronger model was still at work on a task that it took over. Turns come newest first. */
function endsTakenOver(turns: readonly TurnRecord[]): boolean {
  const isTakenOver = ({ iterations }: TurnRecord) =>
    iterations.findLast(({ type }) => type === "message")?.handover === "take_over";
  // An agent's request for its summary is neither.
  const last = turns.find((turn) => !turn.subagent && turn.stop && (turn.stop === "tools" || isTakenOver(turn)));
  return last?.stop === "tools" && isTakenOver(last);
}
