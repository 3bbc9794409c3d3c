import * as z from "zod";
import { clipText } from "../advisor/brief/clip.ts";
import { asFault } from "../core/fault.ts";
import { said } from "../core/transcript.ts";
import type { Redactor } from "../redact/redactor.ts";
import { type AgentDefinition, reviewerOf } from "./agent.ts";
import { type AskModel, askFor, toolFrom } from "./asking.ts";
import type { Fact, Review } from "./facts.ts";
import { readArguments } from "./plan.ts";
import { PLAN_TOOL, REVIEW_TOOL, REVIEW_TOOL_ABOUT, REVIEWER_PROMPT } from "./prompts.ts";
import type { CallRecord, RunState } from "./state.ts";

/** The calls share this much of the reviewer's context. */
const RECORD_TOKENS = 40_000;
const QUOTED_TOKENS = 100;

const notes = z.array(z.string()).nullish();
const verdictSchema = z.object({
  task_success: z.boolean(),
  quality_score: z.number().min(1).max(10),
  unexpected_issues: notes,
  lessons_learned: notes,
  deviations: notes.describe("Where the work departed from the plan."),
});

function deviationOf({ name, arguments: raw, started, edited }: CallRecord): string[] {
  const call = `${name} ${clipText(raw, QUOTED_TOKENS)}`;
  if (!started) return name === PLAN_TOOL ? [] : [`Not run: ${call}`];
  const change = edited ? `, which a person changed to ${clipText(JSON.stringify(edited), QUOTED_TOKENS)}` : "";
  if (started.step === undefined) return [`Not in the plan: ${call}${change}`];
  return edited ? [`Carried out step ${started.step}: ${call}${change}`] : [];
}

/** What the journal says, whatever any model does. */
const factsOf = ({ calls, progress }: RunState): Review => ({
  unexpected_issues: [],
  lessons_learned: [],
  deviations: calls.flatMap(deviationOf),
  planned_steps: progress?.plan.proposed_steps.length ?? 0,
  actual_steps: calls.filter((call) => call.started).length,
});

function recordOf(
  { start, dialogue, laterDialogue, revisions, calls, approvals, output }: RunState,
  redact: Redactor,
): string {
  const clip = (text: string) => clipText(text, RECORD_TOKENS / (2 * calls.length + 1), redact);
  return JSON.stringify({
    task: start.task,
    clarifications: dialogue.concat(laterDialogue),
    plans: revisions.map(({ plan }) => plan),
    approvals: [...approvals.values()].map(({ kind, tool, status, note }) => ({ kind, tool, status, note })),
    calls: calls
      .filter((call) => call.finished)
      .map(({ name, arguments: raw, started, finished }) => ({
        tool: name,
        arguments: clip(raw),
        ran: started !== undefined,
        step: started?.step,
        failed: finished?.is_error,
        result: clip(finished?.text ?? ""),
      })),
    final_reply: output,
  });
}

/** A reviewer that fails leaves the journal's facts alone. */
export async function review(run: RunState, agent: AgentDefinition, ask: AskModel, redact: Redactor): Promise<Fact> {
  const facts = factsOf(run);
  const question = {
    model: reviewerOf(agent),
    messages: [said("system", REVIEWER_PROMPT), said("user", recordOf(run, redact))],
  };
  const tool = toolFrom(REVIEW_TOOL, REVIEW_TOOL_ABOUT, verdictSchema);
  try {
    const verdict = await askFor(ask, "reviewer", question, tool, (raw) => readArguments(verdictSchema, raw));
    const { unexpected_issues, lessons_learned, deviations, ...scores } = verdict;
    const lists = {
      unexpected_issues: unexpected_issues ?? [],
      lessons_learned: lessons_learned ?? [],
      deviations: facts.deviations.concat(deviations ?? []),
    };
    return { type: "reviewed", review: { ...scores, ...facts, ...lists } };
  } catch (error) {
    const fault = asFault(error);
    if (fault.code === "aborted" || fault.code === "store_unavailable") throw fault;
    return { type: "reviewed", review: { ...facts, error: fault.message } };
  }
}
