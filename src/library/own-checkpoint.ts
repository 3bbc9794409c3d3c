import * as z from "zod";
import type { Checkpoint, Moment } from "../advisor/checkpoints/checkpoint.ts";
import type { TaskState } from "../advisor/checkpoints/task-state.ts";
import { outcomeOf } from "../clients/transcript/calls.ts";
import { latestRequest } from "../clients/transcript/task.ts";
import type { OwnCheckpoints } from "../config/routes.ts";
import { check } from "../core/check.ts";
import { invalid } from "../core/fault.ts";
import type { JsonObject } from "../core/json.ts";
import { type Call, textOf } from "../core/transcript.ts";
import { argumentsObject } from "../dialects/content.ts";

export type TaskCall = { readonly name: string; readonly input: JsonObject };

/** The current task, as a checkpoint of your own sees it. Nothing in it is masked. */
export type TaskView = {
  /** What the user asked for. */
  readonly request: string;
  /** The calls that have run since then, in order. */
  readonly history: readonly (TaskCall & { readonly output: string; readonly failed: boolean })[];
  /** At `before_calls`, the calls that wait to go to the client. */
  readonly calls: readonly TaskCall[];
};

export type CheckpointOptions = {
  /** Its name in the ledger. */
  readonly name: string;
  readonly route: string;
  readonly moment: Moment;
  /** How often it may fire in one task. Default: 1. */
  readonly times?: number;
  /** The question for the advisor, or nothing to let the work go on. If it throws, the turn fails. */
  ask(task: TaskView): string | false | undefined;
};

const schema = z.object({
  checkpoints: z.array(
    z.strictObject({
      name: z.string().min(1).max(64),
      route: z.string(),
      moment: z.enum(["before_round", "before_calls", "before_answer"]),
      times: z.int().positive().optional(),
      ask: z.function(),
    }),
  ),
});

/** Throws a Fault for a mistaken option. */
export function checkpointsByRoute(checkpoints: readonly CheckpointOptions[] = []): OwnCheckpoints {
  check(schema, { checkpoints });
  const routes = new Map<string, Checkpoint[]>();
  for (const options of checkpoints) {
    const others = routes.get(options.route) ?? [];
    if (others.some(({ name }) => name === options.name))
      throw invalid("checkpoints", `the route ${options.route} has two named ${options.name}`);
    routes.set(options.route, [...others, checkpointOf(options)]);
  }
  return Object.fromEntries(routes);
}

const checkpointOf = ({ name, moment, times = 1, ask }: CheckpointOptions): Checkpoint => ({
  trigger: "custom",
  name,
  moment,
  times,
  due(task, calls) {
    const question: unknown = ask(viewOf(task, calls));
    if (question && typeof question !== "string")
      throw new TypeError(`The checkpoint ${name} must return a string or nothing, and can't be async.`);
    return question ? { question: String(question), calls } : undefined;
  },
});

const taskCall = ({ name, arguments: input }: Call): TaskCall => ({ name, input: argumentsObject(input) });

/** The history is worked out only for a checkpoint that reads it. */
const viewOf = (task: TaskState, calls: readonly Call[]): TaskView => ({
  request: textOf(latestRequest(task.transcript), "\n\n"),
  calls: calls.map(taskCall),
  get history() {
    return task.rounds
      .flatMap(({ steps }) => steps)
      .map(({ call, result }) => ({
        ...taskCall(call),
        output: textOf(result.content, "\n"),
        failed: outcomeOf(result) === "failed",
      }));
  },
});
