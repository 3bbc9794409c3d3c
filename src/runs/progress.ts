import { isDeepStrictEqual } from "node:util";
import type { JsonObject } from "../core/json.ts";
import type { Plan, Step } from "./plan.ts";

/** The plan in force, and how far each of its steps has got. */
export class Progress {
  readonly plan: Plan;
  readonly revision: number;
  /** A person approved this very revision. */
  readonly approved: boolean;
  readonly #steps: ReadonlyMap<number, Step>;
  readonly #states = new Map<number, "tried" | "done">();

  constructor(plan: Plan, revision: number, approved: boolean) {
    this.plan = plan;
    this.revision = revision;
    this.approved = approved;
    this.#steps = new Map(plan.proposed_steps.map((step) => [step.step_number, step]));
  }

  mark(step: number, state: "tried" | "done"): void {
    this.#states.set(step, state);
  }

  stateOf(step: Step): "tried" | "done" | undefined {
    return this.#states.get(step.step_number);
  }

  /** The unfinished step that a call carries out: best one with its very arguments, untried and free to start. */
  match(tool: string, input: JsonObject): Step | undefined {
    const open = this.plan.proposed_steps.filter(
      (step) => step.tool_required === tool && this.stateOf(step) !== "done",
    );
    const exact = open.filter((step) => hasArguments(step, input));
    const fitting = exact.length ? exact : open.filter((step) => !step.arguments);
    return fitting.find((step) => !this.stateOf(step) && !this.waitsFor(step).length) ?? fitting[0];
  }

  /** The steps that have yet to succeed before this one. A step without a tool is done once its own are. */
  waitsFor(step: Step): number[] {
    const needed = new Set(step.dependencies);
    const unfinished: number[] = [];
    for (const number of needed) {
      const { tool_required, dependencies } = this.#steps.get(number) as Step;
      if (!tool_required) for (const inner of dependencies ?? []) needed.add(inner);
      else if (this.#states.get(number) !== "done") unfinished.push(number);
    }
    return unfinished;
  }
}

export const hasArguments = (step: Step, input: JsonObject): boolean => isDeepStrictEqual(step.arguments, input);
