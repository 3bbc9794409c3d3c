// A run as text for a terminal. Everything that a model or a tool wrote goes through `printable`.

import type { Plan } from "../../runs/roles/plan.ts";
import type { Approval } from "../../runs/state/approval.ts";
import type { Review } from "../../runs/state/facts.ts";
import { isWorking } from "../../runs/state/status.ts";
import type { Run } from "../../runs/state/view.ts";
import { columns, hanging, oneLine, wrapped } from "../output/layout.ts";
import { table } from "../output/table.ts";
import { exactly, printable } from "../output/terminal.ts";

const lines = (...texts: (string | false | null | undefined)[]) => texts.filter(Boolean).join("\n");
const bullets = (title: string, items: readonly string[] | null | undefined) =>
  items?.length ? lines(`${title}:`, ...items.map((item) => hanging("  - ", item))) : "";

/** A model's own words, marked so that none of their lines can pass for one of ours. */
const quoted = (text: string) =>
  printable(text)
    .split("\n")
    .flatMap((line) => wrapped(line, columns() - 2))
    .map((line) => `» ${line}`)
    .join("\n");

/** What the plan's table needs for its borders and its other columns. */
const BESIDE_ACTION = 42;

export function showPlan({ task_description, proposed_steps: steps, potential_issues }: Plan): string {
  const rows = steps.map((step) => [
    String(step.step_number),
    wrapped(oneLine(step.action), columns() - BESIDE_ACTION).join("\n"),
    step.risk,
    step.reversible ? "yes" : "no",
    wrapped(step.dependencies?.join(", ") ?? "", "After".length).join("\n"),
  ]);
  const calls = steps.flatMap(({ step_number, tool_required: tool, arguments: input }) =>
    tool ? `  ${step_number}. ${oneLine(tool)} ${input ? exactly(input) : "(arguments not known yet)"}` : [],
  );
  return lines(
    hanging("Plan: ", task_description),
    rows.length > 0 && table(["#", "Action", "Risk", "Reversible", "After"], rows),
    calls.length > 0 && lines("Calls:", ...calls),
    bullets("What could go wrong", potential_issues),
  );
}

export function showApproval({ kind, risk, revision, tool = "", arguments: input, differences }: Approval): string {
  if (kind === "plan")
    return `The plan${revision > 1 ? ` (revision ${revision})` : ""} has a ${risk}-risk step, and needs approval.`;
  const call = `${oneLine(tool)} ${exactly(input)}`;
  if (kind === "outcome_unknown")
    return `This call gave no result, and may have had its effect. Approving runs it again:\n  ${call}`;
  return lines(`This ${risk}-risk call needs approval:\n  ${call}`, bullets("Why", differences));
}

function showReview(review: Review): string {
  const verdict = review.error
    ? `none (${oneLine(review.error)})`
    : `${review.task_success ? "succeeded" : "did not succeed"}, ${review.quality_score}/10`;
  return lines(
    `Review: ${verdict}. Steps planned: ${review.planned_steps}; calls made: ${review.actual_steps}.`,
    bullets("Deviations", review.deviations),
    bullets("Unexpected", review.unexpected_issues),
    bullets("Lessons", review.lessons_learned),
  );
}

const showCost = ({ cost_usd, cost_complete }: Run): string =>
  cost_complete ? `$${cost_usd.toFixed(4)}` : cost_usd ? `over $${cost_usd.toFixed(4)}` : "unknown";

const showStatus = ({ status, review }: Run) => (review?.task_success === false ? `${status}, unsuccessful` : status);

export const showQuestions = ({ questions }: Run): string => bullets("The agent asks", questions);

/** Where the run stands, and how to go on. `flags` are those that the next command needs too. */
export function showStanding(run: Run, flags: string): string {
  const pending = run.pending_approval;
  const resume = `conferee runs resume ${run.id}${flags}`;
  return lines(
    run.output && `\n${quoted(run.output)}\n`,
    run.review && showReview(run.review),
    pending && showApproval(pending),
    showQuestions(run),
    `Run ${run.id}: ${showStatus(run)}. Cost: ${showCost(run)}.`,
    run.reason && hanging("  ", run.reason),
    pending && `To go on, approve (or deny), and resume:\n  conferee approve ${pending.id}${flags}\n  ${resume}`,
    isWorking(run.status) && `If no process is working on it:\n  ${resume}`,
    run.question_id && `To go on:\n  ${resume} --question ${run.question_id} --answer "…"`,
    run.retry_at && `A gateway that is serving will try again by itself. To try now:\n  ${resume}`,
    ...run.calls.map(({ name }) => `It is waiting for the program that started it to run ${name}.`),
  );
}

/** Two lines a run, since a table with ids in it leaves no room for the task. */
export const showRuns = (runs: readonly Run[]): string =>
  lines(
    ...runs.flatMap((run) => [
      `${run.id}  ${showStatus(run).padEnd("needs_approval".length)}  ${oneLine(run.agent)}  cost ${showCost(run)}`,
      hanging("  ", run.task, 1),
    ]),
  ) || "No runs.";
