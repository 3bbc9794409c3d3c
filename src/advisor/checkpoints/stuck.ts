import { outcomeOf, steadyText } from "../../clients/transcript/calls.ts";
import { isMedia, type Message, type Result } from "../../core/transcript.ts";
import type { Checkpoint } from "./checkpoint.ts";
import type { TaskRound, TaskStep } from "./task-state.ts";

/** The most rounds in a cycle that is looked for. */
const LONGEST_CYCLE = 4;
/** The most calls that the advisor is pointed to. */
const NAMED_CALLS = 8;

/** A way of being stuck. `holds` says whether it is true of the last `length` rounds, and `needed` is the fewest. */
type Pattern = { readonly needed: number; readonly words: string; holds(length: number): boolean };

/** Fires once in each streak of `times` failing rounds, or of a cycle of rounds that has come `times` times. */
export const stuck = (times: number): Checkpoint => ({
  trigger: "stuck",
  moment: "before_round",
  times: Infinity,
  looksBack: LONGEST_CYCLE * times,
  due(task) {
    const { rounds } = task;
    const found = patternsIn(rounds, times);
    const [first] = found;
    if (!first) return undefined;
    const sinceAdvice = task.roundsSince(isStuckMark).length;
    if (found.some(({ needed, holds }) => sinceAdvice < needed || holds(sinceAdvice + 1))) return undefined;
    const calls = rounds.slice(-first.needed).flatMap(({ steps }) => steps.map(({ call }) => call));
    const tools = [...new Set(calls.map(({ name }) => name))].slice(0, NAMED_CALLS).join(", ");
    return { question: `${first.words} The tools: ${tools}.`, calls: calls.slice(-NAMED_CALLS) };
  },
});

export const isStuckMark = ({ trigger }: Message): boolean => trigger === "stuck";

/** Whether these rounds end in such a streak. */
export const endsStuck = (rounds: readonly TaskRound[], times: number): boolean => patternsIn(rounds, times).length > 0;

function patternsIn(rounds: readonly TaskRound[], times: number): Pattern[] {
  // Each test starts from the latest round, where an ordinary task fails it at once.
  const lastOnes = (count: number, test: (round: TaskRound, index: number) => boolean) => {
    for (let index = rounds.length - 1; index >= rounds.length - count; index -= 1)
      if (index < 0 || !test(rounds[index] as TaskRound, index)) return false;
    return true;
  };
  const cycles = Array.from({ length: LONGEST_CYCLE }, (_, index): Pattern => {
    const period = index + 1;
    return {
      needed: period * times,
      words: `The executor has made the same calls ${times} times over, with the same results each time.`,
      holds: (length) => lastOnes(length - period, (round, at) => isRepeat(round, rounds[at - period])),
    };
  });
  const failures: Pattern = {
    needed: times,
    words: `The executor's last ${times} rounds of calls all failed.`,
    holds: (length) => lastOnes(length, ({ steps }) => steps.every(({ result }) => outcomeOf(result) === "failed")),
  };
  return [failures, ...cycles].filter(({ needed, holds }) => holds(needed));
}

const isRepeat = ({ steps }: TaskRound, earlier: TaskRound | undefined): boolean =>
  steps.length === earlier?.steps.length &&
  steps.every((step, index) => isSame(step, earlier.steps[index] as TaskStep));

const isSame = (a: TaskStep, b: TaskStep): boolean =>
  a.call.name === b.call.name &&
  a.call.namespace === b.call.namespace &&
  a.call.arguments === b.call.arguments &&
  outcomeOf(a.result) !== "refused" &&
  steadyText(a.result) === steadyText(b.result) &&
  mediaOf(a.result) === mediaOf(b.result);

/** Screenshots differ only in their images. */
const mediaOf = ({ content }: Result): string =>
  content
    .filter(isMedia)
    .flatMap(({ source }) => Object.values(source))
    .join();
