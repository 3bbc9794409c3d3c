import { digest } from "../../core/ids.ts";
import { ARMS, type Arm } from "../results/results.ts";
import { contentOf, type Task } from "../tasks/task.ts";

/** One arm's go at one task. */
export type Trial = { readonly key: string; readonly task: Task; readonly arm: Arm; readonly repeat: number };

/**
 * Every trial, with a task's arms side by side, so that an evaluation that stops early still has pairs to compare.
 * `settingsOf` gives all else that a result depends on. Moving or renaming a task doesn't change its keys.
 */
export function trialsOf(
  tasks: readonly Task[],
  repeats: number,
  settingsOf: (task: Task, arm: Arm) => unknown,
): Trial[] {
  const copies = new Map<string, number>();
  const named = tasks.map((task) => {
    const content = digest(JSON.stringify(contentOf(task)));
    copies.set(content, (copies.get(content) ?? 0) + 1);
    return { task, name: [content, copies.get(content)] };
  });
  return Array.from({ length: repeats }, (_, index) => index + 1).flatMap((repeat) =>
    named.flatMap(({ task, name }) =>
      ARMS.map((arm) => ({
        key: digest(JSON.stringify([name, arm, settingsOf(task, arm), repeat])),
        task,
        arm,
        repeat,
      })),
    ),
  );
}
