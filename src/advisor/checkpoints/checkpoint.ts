import type { Call, Trigger } from "../../core/transcript.ts";
import type { TaskState } from "./task-state.ts";

/** Before the executor's next round, before its calls go to the client, or before its final answer ends the turn. */
export type Moment = "before_round" | "before_calls" | "before_answer";

/** What a checkpoint noticed, for the advisor and the ledger. */
export type Finding = { readonly question?: string; readonly calls?: readonly Call[] };

/** A reason for the gateway to consult unasked. It keeps no state: each firing leaves a mark in the transcript. */
export type Checkpoint = {
  readonly trigger: Trigger;
  /** Tells one `custom` checkpoint from another. */
  readonly name?: string;
  readonly moment: Moment;
  /** How often it may fire in one task. */
  readonly times: number;
  /** If it is not due on this many of a task's last rounds, it is not due on all of them. */
  readonly looksBack?: number;
  /** `calls` are those that wait to go to the client. */
  due(task: TaskState, calls: readonly Call[]): Finding | undefined;
};
