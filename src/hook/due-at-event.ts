import type { Checkpoint, Moment } from "../advisor/checkpoints/checkpoint.ts";
import { type DueCheckpoint, dueCheckpoint } from "../advisor/checkpoints/index.ts";
import { TaskState } from "../advisor/checkpoints/task-state.ts";
import type { Happening } from "../clients/hooks.ts";
import { isCall, type Message, partsOf } from "../core/transcript.ts";
import { recentTranscripts, type SessionOptions } from "./session-at-event.ts";

const MOMENTS: Record<Happening["type"], Moment | undefined> = {
  prompt: undefined,
  call: "before_calls",
  results: "before_round",
  answer: "before_answer",
};

export function dueAtEvent(
  checkpoints: readonly Checkpoint[],
  happening: Happening,
  transcript: readonly Message[],
): DueCheckpoint | undefined {
  const moment = MOMENTS[happening.type];
  const task = new TaskState(transcript);
  if (happening.type !== "call") return moment && dueCheckpoint(checkpoints, moment, task);
  // Codex's events give its tools other names than its model and its log do.
  const logged = partsOf(task.messages).findLast((part) => isCall(part) && part.id === happening.call.id);
  return moment && dueCheckpoint(checkpoints, moment, task, [logged?.kind === "call" ? logged : happening.call]);
}

/** A quick look, which loads no engine. Most events end here. */
export async function mayConsult(checkpoints: readonly Checkpoint[], session: SessionOptions): Promise<boolean> {
  const { happening } = session;
  if (happening.type === "prompt") return /@advisor/i.test(happening.text);
  const waiting = checkpoints.filter(({ moment }) => moment === MOMENTS[happening.type]);
  if (!waiting.length) return false;
  const looksBack = Math.max(...waiting.map((checkpoint) => checkpoint.looksBack ?? Infinity));
  for await (const { transcript, isEnough } of recentTranscripts(session)) {
    const isDue = dueAtEvent(waiting, happening, transcript) !== undefined;
    if (isEnough || (!isDue && new TaskState(transcript).rounds.length > looksBack)) return isDue;
  }
  return false;
}
