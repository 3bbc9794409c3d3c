import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { parseConfig } from "../../src/config/config.ts";
import { Engine } from "../../src/engine/engine.ts";
import { evaluate } from "../../src/evaluate/evaluate.ts";
import { summariseEval } from "../../src/evaluate/report/summary.ts";
import { verdictsOn } from "../../src/evaluate/report/verdicts.ts";
import { notesOn } from "../../src/evaluate/report/wording.ts";
import { readTaskFile } from "../../src/evaluate/tasks/task-file.ts";
import { workspace } from "../support/cli.js";
import { startUpstream } from "../support/gateway.js";
import { toolsFor } from "../support/runs.js";
import { advisorsIn, ask } from "../support/scripts.js";

const usage = { input: 1000, output: 1 };
export const say = (...parts) => ({ parts, usage });

/** `small` costs $0.001 a call and is right only when advised. `big` costs $0.01 and is right. */
export const MODELS = {
  small(seen) {
    if (seen.results.length) return say("4");
    return advisorsIn(seen).length ? say("I will ask my advisor.", ask(seen)) : say("5");
  },
  big: () => say("4"),
};
export const priced = (input) => ({ price: { input, output: 0 } });
export const PRICES = { small: priced(1), big: priced(10) };
export const ROUTE = { executor: "up/small", advisors: [{ model: "up/big" }] };

export const sums = (count, graders = { equals: "4" }) =>
  Array.from({ length: count }, (_, index) => ({ prompt: `Sum ${index + 1}`, ...graders }));

/** A folder with a config, whose tasks can be evaluated in this process or by the command. */
export async function prepare({ models, config, variables } = {}) {
  const upstream = await startUpstream({ ...MODELS, ...models });
  const base = { providers: { up: upstream.config("chat") }, models: PRICES, routes: { duo: ROUTE }, ...config };
  const space = workspace({ ...base, data_dir: "data" }, variables);
  const at = (name) => join(space.folder, name);
  const write = (tasks) => writeFileSync(at("tasks.jsonl"), tasks.map((task) => JSON.stringify(task)).join("\n"));
  const effects = [];

  async function compare(tasks, { config: changes, ...options } = {}) {
    write(tasks);
    const errors = [];
    const settings = parseConfig({ ...base, data_dir: ":memory:", ...changes });
    const engine = new Engine(settings, { env: {}, onError: (error) => errors.push(error) });
    engine.tools.toolsOf = async () => toolsFor((effect) => effects.push(effect));
    onTestFinished(() => engine.close());
    const route = options.arms ? undefined : engine.routes.get("duo");
    const usual = { route, results: at("results"), signal: new AbortController().signal };
    const evaluation = await evaluate(engine, readTaskFile(at("tasks.jsonl")), { ...usual, ...options });
    expect(errors).toEqual([]);
    const summary = summariseEval(evaluation);
    return { ...summary, evaluation, engine, notes: [...notesOn(summary)].join("\n"), verdicts: verdictsOn(summary) };
  }
  return { ...space, upstream, at, write, effects, compare };
}
