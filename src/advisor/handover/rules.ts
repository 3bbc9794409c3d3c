// Whose task it is: the executor's, or the stronger model's. All of it is read from the transcript and its marks.
import { effectOf } from "../../clients/transcript/calls.ts";
import { taskBegins } from "../../clients/transcript/task.ts";
import type { Call, Handover, Message } from "../../core/transcript.ts";
import { callMatcher } from "../checkpoints/before-tools.ts";
import { endsStuck, isStuckMark } from "../checkpoints/stuck.ts";
import type { TaskState } from "../checkpoints/task-state.ts";

export type HandoverSettings = { readonly plan_first?: boolean | readonly string[]; readonly take_over?: boolean };

/** Why the stronger model takes a round. */
export type StrongRule = Exclude<Handover, "hand_back">;

export type HandoverRules = {
  /** Picks the call with which the stronger model's start on a task ends. Undefined without `plan_first`. */
  readonly endsPlan?: (call: Call) => boolean;
  readonly takesOver: boolean;
  /** The setting of the `stuck` checkpoint. */
  readonly stuck?: number;
};

const isChange = (call: Call) => effectOf(call) === "change";

/** Undefined if the settings turn nothing on. */
export function handoverRules({ plan_first, take_over = false }: HandoverSettings = {}, stuck?: number) {
  const endsPlan = plan_first === true ? isChange : plan_first ? callMatcher(plan_first) : undefined;
  return endsPlan || take_over ? ({ endsPlan, takesOver: take_over, stuck } satisfies HandoverRules) : undefined;
}

/** The rule under which the stronger model was last given the work in these messages, unless it has handed it back. */
export function ruleInForce(messages: readonly Message[]): StrongRule | undefined {
  const latest = messages.findLast(({ handover }) => handover)?.handover;
  return latest === "hand_back" ? undefined : latest;
}

/** The rule that gives the stronger model the next round, if one does. */
export function ruleForNextRound(rules: HandoverRules, task: TaskState): StrongRule | undefined {
  const { endsPlan, takesOver } = rules;
  const current = ruleInForce(task.messages);
  if (current === "take_over" && takesOver) return current;
  if (endsPlan && (current === "plan_first" || taskBegins(task.transcript))) {
    const isPlanned = task.rounds.some(({ steps }) => steps.some(({ call }) => endsPlan(call)));
    if (!isPlanned) return "plan_first";
  }
  // A task that was handed back for want of budget isn't taken over again, or the two would take turns.
  const wasTakenOver = task.messages.some(({ handover }) => handover === "take_over");
  return takesOver && !wasTakenOver && adviceHasFailed(task, rules) ? "take_over" : undefined;
}

const sendsBack = ({ trigger, verdict }: Message) =>
  verdict === "revise" && (trigger === "done" || trigger === "before_tools");

function adviceHasFailed(task: TaskState, { stuck }: HandoverRules): boolean {
  if (task.count(sendsBack) >= 2) return true;
  const wasAdvised = task.messages.findLast(isStuckMark)?.verdict === "revise";
  return wasAdvised && stuck !== undefined && endsStuck(task.roundsSince(isStuckMark), stuck);
}

/** How many replies the other model has written since the one that has just been given the work last wrote one. */
export function repliesByTheOther(transcript: readonly Message[]): number {
  const isStrong = ruleInForce(transcript) !== undefined;
  let replies = 0;
  let strongWrites = false;
  for (const { role, handover } of transcript) {
    if (handover) strongWrites = handover !== "hand_back";
    if (role === "assistant") replies = strongWrites === isStrong ? 0 : replies + 1;
  }
  return replies;
}
