import type { Call, Message } from "../../core/transcript.ts";
import { beforeTools } from "./before-tools.ts";
import type { Checkpoint, Finding, Moment } from "./checkpoint.ts";
import { done } from "./done.ts";
import { every } from "./every.ts";
import { stuck } from "./stuck.ts";
import type { TaskState } from "./task-state.ts";

export type CheckpointSettings = {
  readonly before_tools?: readonly string[];
  readonly stuck?: number;
  readonly every?: number;
  readonly done?: boolean;
};

/** The checkpoints that a route has set. Of two that are due together, the earlier fires. */
export const checkpointsOf = (settings: CheckpointSettings = {}): Checkpoint[] =>
  [
    settings.before_tools?.length && beforeTools(settings.before_tools),
    settings.stuck && stuck(settings.stuck),
    settings.every && every(settings.every),
    settings.done && done,
  ].flatMap((checkpoint) => checkpoint || []);

export type DueCheckpoint = Finding & { readonly checkpoint: Checkpoint };

const isMarkOf =
  ({ trigger, name }: Checkpoint) =>
  (message: Message): boolean =>
    message.trigger === trigger && message.checkpoint === name;

/** Whether a checkpoint has any firings left in this task. */
export const canFire = (checkpoint: Checkpoint, task: TaskState): boolean =>
  task.count(isMarkOf(checkpoint)) < checkpoint.times;

/** The first checkpoint that is due at this moment. It needs no gateway: all that it knows is in the transcript. */
export function dueCheckpoint(
  checkpoints: readonly Checkpoint[],
  moment: Moment,
  task: TaskState,
  calls: readonly Call[] = [],
): DueCheckpoint | undefined {
  for (const checkpoint of checkpoints) {
    const finding = checkpoint.moment === moment && canFire(checkpoint, task) && checkpoint.due(task, calls);
    if (finding) return { ...finding, checkpoint };
  }
  return undefined;
}
