import { effectOf, endedInBackground, goesOnInBackground, outcomeOf } from "../../clients/transcript/calls.ts";
import { startsTask, wasCompacted } from "../../clients/transcript/task.ts";
import { isCall, type Message } from "../../core/transcript.ts";
import type { Checkpoint } from "./checkpoint.ts";
import type { TaskRound, TaskState, TaskStep } from "./task-state.ts";

const MOST_REVIEWS = 3;
/** How many of the changes the ledger names. */
const NAMED_CHANGES = 10;

/** A call that failed may have done part of its work. One that a person refused has done none. */
export const isChange = ({ call, result }: TaskStep): boolean =>
  effectOf(call) === "change" && outcomeOf(result) !== "refused";

const isReview = ({ trigger }: Message) => trigger === "done";

/** Fires when the executor hands back changes that no such review has seen. */
export const done: Checkpoint = {
  trigger: "done",
  moment: "before_answer",
  times: MOST_REVIEWS,
  due(task) {
    const review = task.messages.findLastIndex(isReview);
    const reviewed = review >= 0;
    const unreviewed = reviewed ? task.messages.slice(review + 1) : sinceLastHandBack(task.transcript);
    const rounds = reviewed ? task.roundsSince(isReview) : task.roundsIn(unreviewed);
    const steps = [...withoutJustLaunched(rounds), ...finishedInBackground(unreviewed, task)];
    const changes = [...new Set(steps.filter(isChange).map(({ call }) => call))];
    if (changes.length) return { calls: changes.slice(-NAMED_CHANGES) };
    // A compaction has replaced the task's calls with a summary, so any of them may have been a change.
    return !reviewed && wasCompacted(task.transcript) ? {} : undefined;
  },
};

/** An executor that answers straight after it starts a subagent in the background is waiting for that. */
const withoutJustLaunched = (rounds: readonly TaskRound[]): TaskStep[] =>
  rounds.flatMap((round) => round.steps.filter(({ result }) => round !== rounds.at(-1) || !goesOnInBackground(result)));

/** The steps whose subagents have reported back in these messages. They may have begun in an earlier task. */
function finishedInBackground(messages: readonly Message[], task: TaskState): TaskStep[] {
  const ended = new Set(messages.flatMap(endedInBackground));
  if (!ended.size) return [];
  const steps = task.roundsIn(task.transcript).flatMap((round) => round.steps);
  return steps.filter(({ call, result }) => ended.has(call.id) && goesOnInBackground(result));
}

/** The current task, and any before it that a person broke into: their changes are handed back with this one's. */
export function sinceLastHandBack(transcript: readonly Message[]): readonly Message[] {
  const start = transcript.findLastIndex(startsTask);
  const isAnswer = ({ role, parts }: Message, index: number) =>
    index < start && role === "assistant" && !parts.some(isCall) && transcript[index + 1]?.role !== "assistant";
  return transcript.slice(transcript.findLastIndex(isAnswer) + 1);
}
