// What an evaluation compares, settled and checked before anything is spent.

import type { Route } from "../config/routes.ts";
import { Fault, messageOf } from "../core/fault.ts";
import type { Engine } from "../engine/engine.ts";
import { isPriced } from "../models/prices.ts";
import type { Target } from "../providers/provider.ts";
import type { Arm } from "./results/results.ts";
import type { Task } from "./tasks/task.ts";
import { faultAt, type TaskFile } from "./tasks/task-file.ts";

export type EvalSetupOptions = {
  readonly route: Route;
  /** Default: the route's first advisor. */
  readonly judge?: string;
  readonly maxTokens?: number;
  /** In US dollars. */
  readonly maxCost?: number;
};

export type EvalSetup = {
  readonly route: string;
  readonly models: Readonly<Record<Arm, string>>;
  /** Undefined unless a task needs one. */
  readonly judge?: string;
  /** Whether this model is kept from credentials, as it would be on the route. */
  masks(model: string): boolean;
  /** All that a result depends on, besides its task. */
  settingsOf(task: Task, arm: Arm): unknown;
};

/** Every model that a name can lead to: a route's executors, advisors and fallbacks. */
function targetsOf(engine: Engine, name: string): Target[] {
  const advisors = engine.routes.get(name)?.advisors ?? [];
  const names = [name, ...advisors.flatMap(({ model, fallbacks }) => [model ?? name, ...(fallbacks ?? [])])];
  return names.flatMap((each) => engine.executorsOf(each));
}

function checkPrices(engine: Engine, names: readonly string[]): void {
  const unpriced = names.flatMap((name) => targetsOf(engine, name)).find((target) => !isPriced(target));
  if (unpriced)
    throw new Fault(
      "invalid_request",
      `--max-cost needs every price, and that of ${unpriced.id} is unknown. Set it under models in the config.`,
    );
}

export function setUp(engine: Engine, { path, tasks }: TaskFile, choices: EvalSetupOptions): EvalSetup {
  const { route } = choices;
  const [first] = route.advisors;
  if (!first)
    throw new Fault("invalid_request", `The route ${route.name} has no advisor, so there is nothing to compare.`);
  const executor = route.executors[0].id;
  const models = { executor, pair: route.name, advisor: engine.catalog.get(first.model ?? executor).id };
  const judging = choices.judge ?? models.advisor;
  const judgeId = engine.routes.has(judging) ? judging : engine.catalog.get(judging).id;
  const judge = tasks.some((task) => task.judge) ? judgeId : undefined;
  for (const { agent, line } of tasks.filter((task) => task.agent)) {
    try {
      engine.runs.agent(agent);
    } catch (error) {
      throw faultAt(path, line, messageOf(error));
    }
  }
  if (choices.maxCost !== undefined) checkPrices(engine, [route.name, judge ?? route.name]);

  const trusted = [executor, route.name, first.redact === false && models.advisor];
  const { routes, agents } = engine.config;
  const described = (model: string) => [
    model,
    routes[model],
    targetsOf(engine, model).map(({ provider, profile }) => [provider.baseUrl, provider.dialect, profile]),
  ];
  return {
    route: route.name,
    models,
    judge,
    masks: (model) => !trusted.includes(model),
    settingsOf: (task, arm) => [
      described(models[arm]),
      task.agent ? agents[task.agent] : choices.maxTokens,
      task.judge && described(judgeId),
    ],
  };
}
