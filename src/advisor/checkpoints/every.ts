import type { Message } from "../../core/transcript.ts";
import type { Checkpoint } from "./checkpoint.ts";

/** An advisor who was asked about being stuck has just looked at the task's course, so the count starts again. */
const restartsCount = ({ trigger }: Message) => trigger === "every" || trigger === "stuck";

/** Fires after each `rounds` rounds of a task. */
export const every = (rounds: number): Checkpoint => ({
  trigger: "every",
  moment: "before_round",
  times: Infinity,
  looksBack: rounds,
  due: (task) =>
    task.roundsSince(restartsCount).length >= rounds
      ? { question: `The executor has taken ${task.rounds.length} rounds of tool calls on this task.` }
      : undefined,
});
