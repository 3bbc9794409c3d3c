// A run as text for a terminal. Everything that a model or a tool wrote goes through `printable`.
import type { Entry, Review } from "../runs/facts.ts";
import type { Plan } from "../runs/plan.ts";
import type { Approval } from "../runs/state.ts";
import type { Run } from "../runs/view.ts";
import { table } from "./table.ts";
import { printable } from "./terminal.ts";

const lines = (...texts: (string | false | null | undefined)[]) => texts.filter(Boolean).join("\n");
const oneLine = (text: string) => printable(text.replace(/\s+/g, " "));
const bullets = (title: string, items: readonly string[] | null | undefined) =>
  items?.length ? lines(`${title}:`, ...items.map((item) => `  - ${oneLine(item)}`)) : "";
const brief = (text: string) => oneLine(text.length > 160 ? `${text.slice(0, 160)}…` : text);

/** Whole, and with nothing invisible in it, since a person approves what they see. */
export const exactly = (value: unknown): string =>
  JSON.stringify(value).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (hidden) =>
    hidden
      .split("")
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
      .join(""),
  );

export function showPlan({ task_description, proposed_steps: steps, potential_issues }: Plan): string {
  const rows = steps.map((step) => [
    String(step.step_number),
    oneLine(step.action),
    step.risk,
    step.reversible ? "yes" : "no",
    step.dependencies?.join(", ") ?? "",
  ]);
  const calls = steps.flatMap(({ step_number, tool_required: tool, arguments: input }) =>
    tool ? `  ${step_number}. ${oneLine(tool)} ${input ? exactly(input) : "(arguments not known yet)"}` : [],
  );
  return lines(
    `Plan: ${oneLine(task_description)}`,
    rows.length > 0 && table(["Step", "Action", "Risk", "Reversible", "After"], rows),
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
  if (entry.type === "replied") return entry.calls.length ? brief(entry.text) : "";
  if (entry.type === "call_started") return `> ${oneLine(entry.tool)} ${brief(JSON.stringify(entry.arguments))}`;
  return entry.type === "call_finished" ? `  ${entry.is_error ? "failed" : "ok"}: ${brief(entry.text)}` : "";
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

export const showCost = ({ cost_usd, cost_complete }: Run): string =>
  cost_complete ? `$${cost_usd.toFixed(4)}` : cost_usd ? `over $${cost_usd.toFixed(4)}` : "unknown";

export const showQuestions = ({ questions }: Run): string => bullets("The agent asks", questions);

/** Where the run stands, and how to go on. `flags` are those that the next command needs too. */
export function showStanding(run: Run, flags: string): string {
  const pending = run.approvals.find(({ status }) => status === "pending");
  const resume = `conferee runs resume ${run.id}${flags}`;
  return lines(
    run.output && `\n${printable(run.output)}\n`,
    run.review && showReview(run.review),
    pending && showApproval(pending),
    showQuestions(run),
    `Run ${run.id}: ${run.status}.${run.reason ? ` ${oneLine(run.reason)}` : ""} Cost: ${showCost(run)}.`,
    pending && `To go on:\n  conferee approve ${pending.id}${flags}   (or deny)\n  ${resume}`,
    run.status === "needs_input" && `To go on:\n  ${resume} --answer "…"`,
  );
}

export const showRuns = (runs: readonly Run[]): string =>
  runs.length
    ? table(
        ["Run", "Agent", "Status", "Cost", "Task"],
        runs.map((run) => [run.id, run.agent, run.status, showCost(run), brief(run.task).slice(0, 60)]),
      )
    : "No runs yet.";
