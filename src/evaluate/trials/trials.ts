import { digest } from "../../core/ids.ts";
import type { EvalArm } from "../arms.ts";
import { contentOf, type Task } from "../tasks/task.ts";

/** One arm's go at one task. */
export type Trial = {
  readonly key: string;
  /** The key that 0.1.0 would have given its result. */
  readonly firstFormatKey?: string;
  readonly task: Task;
  readonly arm: EvalArm;
  readonly repeat: number;
};

export type TrialsOptions = {
  readonly arms: readonly EvalArm[];
  readonly repeats: number;
  /** All else that a result depends on, as it is spelled now and was in 0.1.0. */
  settingsOf(task: Task, arm: EvalArm): string;
  firstFormatSettingsOf(task: Task, arm: EvalArm): unknown;
};

/** Returns a function that numbers the copies of each text that it is given, from 1. */
function copyCounter(): (text: string) => [text: string, copy: number] {
  const copies = new Map<string, number>();
  return (text) => {
    const copy = (copies.get(text) ?? 0) + 1;
    copies.set(text, copy);
    return [text, copy];
  };
}

const keyOf = (...parts: unknown[]) => digest(JSON.stringify(parts));

/**
 * Every trial, with a task's arms side by side, so that an evaluation that stops early still has pairs to compare.
 * Moving or renaming a task doesn't change its keys, and neither does the name of an arm.
 */
export function trialsOf(tasks: readonly Task[], options: TrialsOptions): Trial[] {
  const numberTask = copyCounter();
  const pairings = tasks.flatMap((task) => {
    const content = numberTask(digest(JSON.stringify(contentOf(task))));
    // A route's advisor may be its executor, and then two arms are alike.
    const numberArm = copyCounter();
    return options.arms.map((arm) => {
      const settings = numberArm(options.settingsOf(task, arm));
      return { task, arm, content, settings, first: options.firstFormatSettingsOf(task, arm) };
    });
  });
  return Array.from({ length: options.repeats }, (_, index) => index + 1).flatMap((repeat) =>
    pairings.map(({ task, arm, content, settings, first }) => ({
      key: keyOf(content, settings, repeat),
      firstFormatKey: first ? keyOf(content, arm.name, first, repeat) : undefined,
      task,
      arm,
      repeat,
    })),
  );
}
