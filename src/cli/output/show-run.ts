// A run as text for a terminal. Everything that a model or a tool wrote goes through `printable`.
import type { Entry, Review } from "../../runs/facts.ts";
import type { Plan } from "../../runs/plan.ts";
import type { Approval } from "../../runs/state.ts";
import { isWorking, type Run } from "../../runs/view.ts";
import { columns, hanging, oneLine, wrapped } from "./layout.ts";
import { table } from "./table.ts";
import { exactly, printable } from "./terminal.ts";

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
const PROGRESS_LINES = 2;

function showPlan({ task_description, proposed_steps: steps, potential_issues }: Plan): string {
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
    return `This call was interrupted, and may have had its effect. Approving runs it again:\n  ${call}`;
  return lines(`This ${risk}-risk call needs approval:\n  ${call}`, bullets("Why", differences));
}

/** A line of progress, for the entries that are worth one. */
export function showEntry(entry: Entry): string {
  if (entry.type === "planned") return showPlan(entry.plan);
  if (entry.type === "answered") return hanging("Answered: ", entry.text);
  if (entry.type === "approval_decided")
    return hanging(`${entry.id}: `, [entry.status, entry.note].filter(Boolean).join(". "));
  if (entry.type === "replied") return entry.calls.length && entry.text.trim() ? hanging("» ", entry.text, 1) : "";
  if (entry.type === "call_started") return hanging("> ", `${entry.tool} ${exactly(entry.arguments)}`, PROGRESS_LINES);
  return entry.type === "call_finished"
    ? hanging(entry.is_error ? "  failed: " : "  ok: ", entry.text, PROGRESS_LINES)
    : "";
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

export const showQuestions = ({ questions }: Run): string => bullets("The agent asks", questions);

/** Where the run stands, and how to go on. `flags` are those that the next command needs too. */
export function showStanding(run: Run, flags: string): string {
  const pending = run.approvals.find(({ status }) => status === "pending");
  const resume = `conferee runs resume ${run.id}${flags}`;
  return lines(
    run.output && `\n${quoted(run.output)}\n`,
    run.review && showReview(run.review),
    pending && showApproval(pending),
    showQuestions(run),
    `Run ${run.id}: ${run.status}. Cost: ${showCost(run)}.`,
    run.reason && hanging("  ", run.reason),
    pending && `To go on, approve (or deny), and resume:\n  conferee approve ${pending.id}${flags}\n  ${resume}`,
    isWorking(run.status) && `If no process is working on it:\n  ${resume}`,
    run.status === "needs_input" && `To go on:\n  ${resume} --answer "…"`,
  );
}

/** Two lines a run, since a table with ids in it leaves no room for the task. */
export const showRuns = (runs: readonly Run[]): string =>
  lines(
    ...runs.flatMap((run) => [
      `${run.id}  ${run.status.padEnd("needs_approval".length)}  ${oneLine(run.agent)}  cost ${showCost(run)}`,
      hanging("  ", run.task, 1),
    ]),
  ) || "No runs.";
