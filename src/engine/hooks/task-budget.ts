import { taskBegins } from "../../clients/transcript/task.ts";
import type { LoopHook } from "../../loop/hooks.ts";
import type { PreparedTurn } from "../turn/prepare-turn.ts";

/** Starts `per_task` afresh when a person speaks. What subagents spend counts towards the main agent's task. */
export function taskBudgetHook({ budget, route, speaker }: PreparedTurn): LoopHook | undefined {
  if (!budget || !route?.budget?.per_task || speaker.role !== "main") return undefined;
  return {
    async beforeTurn({ transcript }) {
      if (taskBegins(transcript)) await budget.startTask();
      return [];
    },
  };
}
