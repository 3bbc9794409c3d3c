// What an evaluation compares, settled and checked before anything is spent.

import { findAgent } from "../clients/launch/start-agent.ts";
import { Fault, invalid, messageOf } from "../core/fault.ts";
import type { Engine } from "../engine/engine.ts";
import { isPriced } from "../models/prices.ts";
import { type ArmOptions, advisorsOf, type EvalArm, idOf, resolveArms, routesOf, targetsOf } from "./arms.ts";
import { clientNamed, type Task } from "./tasks/task.ts";
import { faultAt, type TaskFile } from "./tasks/task-file.ts";

export type EvalSetupOptions = ArmOptions & {
  /** Default: the first advisor of any arm. */
  readonly judge?: string;
  readonly maxTokens?: number;
  /** An arm that has an advisor consults it first, on tasks without tools. */
  readonly consult?: boolean;
  /** In US dollars, for the evaluation and for each trial. */
  readonly maxCost?: number;
  readonly trialMaxCost?: number;
};

export type EvalSetup = {
  /** Set when the arms are the three of one route. */
  readonly route?: string;
  readonly arms: readonly EvalArm[];
  readonly baseline: string;
  /** Undefined unless a task needs one. */
  readonly judge?: string;
  readonly maxTokens?: number;
  /** Whether this model is kept from credentials, as it would be on its route. */
  masks(model: string): boolean;
  /** Whether this trial starts with a consultation. */
  consults(task: Task, arm: EvalArm): boolean;
};

function checkPrices(engine: Engine, option: string, names: readonly string[]): void {
  const unpriced = names.flatMap((name) => targetsOf(engine, name)).find((target) => !isPriced(target));
  if (unpriced)
    throw new Fault(
      "invalid_request",
      `${option} needs every price, and that of ${unpriced.id} is unknown. Set it under models in the config.`,
    );
}

function checkAgents(engine: Engine, { path, tasks }: TaskFile): void {
  for (const task of tasks) {
    try {
      if (task.agent) engine.runs.agent(task.agent);
      if (task.client) findAgent(clientNamed(task.client), process.env);
    } catch (error) {
      throw faultAt(path, task, messageOf(error));
    }
  }
}

export function setUp(engine: Engine, file: TaskFile, options: EvalSetupOptions): EvalSetup {
  const { arms, baseline } = resolveArms(engine, options);
  const models = arms.map(({ model }) => model);
  const routes = models.flatMap((model) => routesOf(engine, model));
  const advisors = advisorsOf(engine, routes);
  const judging = options.judge ? idOf(engine, options.judge) : advisors[0]?.id;
  const isJudged = file.tasks.some((task) => task.judge);
  if (isJudged && !judging) throw invalid("--judge", "a task needs a judge, and no arm has an advisor to be one");
  const judge = isJudged ? judging : undefined;
  if (options.consult && !advisors.length) throw invalid("--consult", "no arm has an advisor");
  checkAgents(engine, file);
  if (options.maxCost !== undefined) checkPrices(engine, "--max-cost", models.concat(judge ?? []));
  if (options.trialMaxCost !== undefined) checkPrices(engine, "--trial-max-cost", models);

  const guarded = advisors.filter(({ redact }) => redact !== false).map(({ id }) => id);
  const executors = routes.map(({ executors }) => executors[0].id);
  const trusted = [...executors, ...models.filter((model) => !guarded.includes(model))];
  return {
    route: options.route?.name,
    arms,
    baseline,
    judge,
    maxTokens: options.maxTokens,
    masks: (model) => !trusted.includes(model),
    consults: (task, arm) => Boolean(options.consult) && arm.advised && !task.agent && !task.client,
  };
}
