import type { JsonObject } from "../../core/json.ts";
import type { Plan, Step } from "../roles/plan.ts";
import { highest, type Risk } from "../tools/risk.ts";
import { callKey } from "./call-key.ts";

/** `not_run`: a person edited the step's call into another, and so took back its approval. */
export type StepState = "tried" | "done" | "not_run";

export type PlanStatus = "proposed" | "in_force" | "replaced" | "denied" | "expired" | "question" | "declined";

const FIRST_STATUS = { proceed: "proposed", clarify: "question", reject: "declined" } as const;

/** Steps that one call could carry out: those that have yet to succeed, and the highest risk of them all. */
type Group = { readonly unfinished: Set<Step>; risk: Risk };

/** One revision of the plan, and how far each of its steps has got. A look-up costs the same however long it is. */
export class PlanProgress {
  readonly plan: Plan;
  readonly revision: number;
  status: PlanStatus;
  /** Set while a person's approval of this very revision stands. */
  approvalId?: string;
  readonly #steps = new Map<number, { readonly step: Step; readonly group?: Group }>();
  readonly #states = new Map<number, StepState>();
  /** Steps with arguments, by their call's key; steps without, by tool. */
  readonly #exact = new Map<string, Group>();
  readonly #open = new Map<string, Group>();
  readonly #toolRisks = new Map<string, Risk>();

  constructor(plan: Plan, revision: number) {
    this.plan = plan;
    this.revision = revision;
    this.status = FIRST_STATUS[plan.recommendation];
    for (const step of plan.proposed_steps) {
      const group = step.tool_required ? this.#index(step, step.tool_required) : undefined;
      this.#steps.set(step.step_number, { step, group });
    }
  }

  get steps(): Record<number, StepState> {
    return Object.fromEntries(this.#states);
  }

  mark(number: number, state: StepState): void {
    this.#states.set(number, state);
    const known = this.#steps.get(number);
    if (state === "done") known?.group?.unfinished.delete(known.step);
  }

  stateOf(step: Step): StepState | undefined {
    return this.#states.get(step.step_number);
  }

  /** The unfinished step that a call carries out: best one with its very arguments, untried and free to start. */
  match(tool: string, input: JsonObject): Step | undefined {
    const exact = this.#exact.get(callKey(tool, input));
    const fitting = (exact?.unfinished.size ? exact : this.#open.get(tool))?.unfinished ?? [];
    for (const step of fitting) if (!this.stateOf(step) && !this.waitsFor(step).length) return step;
    const [first] = fitting;
    return first;
  }

  /** The risk that the plan gives a call. A call that it doesn't spell out gets the highest of its tool's steps. */
  riskOf(tool: string, input: JsonObject): Risk {
    const exact = this.#exact.get(callKey(tool, input));
    return exact ? highest([exact.risk, this.#open.get(tool)?.risk ?? "low"]) : (this.#toolRisks.get(tool) ?? "low");
  }

  /** The steps that have yet to succeed before this one. A step without a tool is done once its own are. */
  waitsFor(step: Step): number[] {
    const needed = new Set(step.dependencies);
    const unfinished: number[] = [];
    for (const number of needed) {
      const earlier = this.#steps.get(number)?.step as Step;
      if (!earlier.tool_required) for (const inner of earlier.dependencies ?? []) needed.add(inner);
      else if (this.stateOf(earlier) !== "done") unfinished.push(number);
    }
    return unfinished;
  }

  #index(step: Step, tool: string): Group {
    const [groups, key] = step.arguments ? [this.#exact, callKey(tool, step.arguments)] : [this.#open, tool];
    const group: Group = groups.get(key) ?? { unfinished: new Set(), risk: "low" };
    groups.set(key, group);
    group.unfinished.add(step);
    group.risk = highest([group.risk, step.risk]);
    this.#toolRisks.set(tool, highest([this.#toolRisks.get(tool) ?? "low", step.risk]));
    return group;
  }
}
