import { isDeepStrictEqual } from "node:util";
import { stringifyExact } from "../../core/exact-json.ts";
import type { JsonObject } from "../../core/json.ts";
import type { Step } from "../roles/plan.ts";
import { callKey } from "../state/call-key.ts";
import type { PlanProgress } from "../state/progress.ts";
import type { RunState } from "../state/state.ts";
import { highest, type RatedTool, type Risk, reaches } from "./risk.ts";

export type GateVerdict =
  | { readonly kind: "allow" }
  /** A person has denied this very call, and approved no plan for it since. */
  | { readonly kind: "refuse" }
  | { readonly kind: "ask"; readonly risk: Risk; readonly differences: readonly string[] };

/** Judges a real call. A risky one passes only as an untried step of an approved plan, with its dependencies done. */
export function gate(tool: RatedTool, input: JsonObject, run: RunState, threshold: Risk): GateVerdict {
  const key = callKey(tool.name, input);
  const deniedUnder = run.executor.deniedCalls.get(key);
  const wasDenied = deniedUnder !== undefined;
  if (wasDenied && !isApprovedSince(deniedUnder, run.progress, tool.name, input)) return { kind: "refuse" };
  const risk = riskOf(tool, input, run);
  if (!wasDenied && !reaches(risk, threshold)) return { kind: "allow" };
  const differences = differencesFrom(run.progress, tool.name, input);
  // Whoever approved the later plan may not have known of the denial.
  if (wasDenied) differences.push("A person denied this same call before the plan was approved.");
  if (run.executor.cutOffCalls.has(key))
    differences.push("The same call was cut off earlier, and may have had its effect.");
  return differences.length ? { kind: "ask", risk, differences } : { kind: "allow" };
}

/** Whether a person has approved a plan, later than `revision`, that spells this call out. */
const isApprovedSince = (
  revision: number,
  progress: PlanProgress | undefined,
  tool: string,
  input: JsonObject,
): boolean => Boolean(progress?.approvalId && progress.revision > revision && progress.match(tool, input)?.arguments);

/** A model's opinion can raise a tool's risk and never lower it, not even in a later revision of the plan. */
export function riskOf(tool: RatedTool, input: JsonObject, run: RunState): Risk {
  return highest([tool.risk, ...run.revisions.map((revision) => revision.riskOf(tool.name, input))]);
}

function differencesFrom(progress: PlanProgress | undefined, tool: string, input: JsonObject): string[] {
  if (!progress) return ["This run has no plan."];
  const step = progress.match(tool, input);
  if (!step) {
    const steps = progress.plan.proposed_steps.filter((each) => each.tool_required === tool);
    const done = steps.find((each) => !each.arguments || isDeepStrictEqual(each.arguments, input));
    const nearest = steps.find((each) => !progress.stateOf(each)) ?? steps[0];
    if (done) return [`Step ${done.step_number} is done already.`];
    return nearest ? changedArguments(nearest, input) : [`No step of the plan uses ${tool}.`];
  }
  const number = step.step_number;
  const waits = progress.waitsFor(step);
  return [
    !step.arguments && `Step ${number} left its arguments open.`,
    progress.stateOf(step) === "tried" && `Step ${number} has been tried already.`,
    progress.stateOf(step) === "not_run" && `A person changed step ${number}'s call, which took back its approval.`,
    waits.length > 0 && `Step ${number} should follow step ${waits.join(", ")}, which has not succeeded.`,
    !progress.approvalId && "The plan has no standing approval.",
  ].filter((difference) => typeof difference === "string");
}

function changedArguments({ step_number, arguments: planned }: Step, input: JsonObject): string[] {
  const shown = (value: unknown) => stringifyExact(value)?.slice(0, 200) ?? "nothing";
  const changed = Object.keys({ ...planned, ...input }).filter(
    (field) => !isDeepStrictEqual(planned?.[field], input[field]),
  );
  return [
    `The arguments are not those of step ${step_number}.`,
    ...changed.map((field) => `${field}: planned ${shown(planned?.[field])}, called with ${shown(input[field])}`),
  ];
}
