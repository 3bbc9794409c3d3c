import * as z from "zod";
import { clipText } from "../../advisor/brief/clip.ts";
import { stringifyExact } from "../../core/exact-json.ts";
import { asFault } from "../../core/fault.ts";
import { objectOf, parseJson } from "../../core/json.ts";
import { said } from "../../core/transcript.ts";
import type { Redactor } from "../../redact/redactor.ts";
import { type AgentDefinition, reviewerOf } from "../agent.ts";
import { callKey } from "../state/call-key.ts";
import type { CallRecord } from "../state/executor-log.ts";
import type { Fact, Review } from "../state/facts.ts";
import type { RunState } from "../state/state.ts";
import { Outage } from "../work/outage.ts";
import { type AskModel, askFor, toolFrom } from "./asking.ts";
import { readArguments } from "./plan.ts";
import { PLAN_TOOL, REVIEW_TOOL, REVIEW_TOOL_ABOUT, REVIEWER_PROMPT } from "./prompts.ts";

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

/** It was refused, but it repeats a call that may have run. */
function repeatsCutOff({ name, arguments: raw, started }: CallRecord, run: RunState): boolean {
  return !started && run.executor.cutOffCalls.has(callKey(name, objectOf(parseJson(raw))));
}

function deviationsOf(record: CallRecord, run: RunState): string[] {
  const { name, arguments: raw, started, edited, starts, cutOffs } = record;
  const call = `${name} ${clipText(raw, QUOTED_TOKENS)}`;
  if (repeatsCutOff(record, run)) return [`May have had its effect earlier, and was not repeated: ${call}`];
  if (!started) return name === PLAN_TOOL ? [] : [`Not run: ${call}`];
  const change = edited ? `, which a person changed to ${clipText(stringifyExact(edited), QUOTED_TOKENS)}` : "";
  return [
    started.step === undefined && "Not in the plan",
    started.step !== undefined && edited && `Carried out step ${started.step}`,
    cutOffs === starts && "May have had its effect, since it was cut off",
    cutOffs > 0 && cutOffs < starts && "May have had its effect twice, since it was cut off and run again",
  ].flatMap((label) => (label ? `${label}: ${call}${change}` : []));
}

/** The part of the review that comes from the journal, whatever the reviewer says. */
const factsOf = (run: RunState): Review => ({
  unexpected_issues: [],
  lessons_learned: [],
  deviations: run.executor.calls.flatMap((call) => deviationsOf(call, run)),
  planned_steps: run.progress?.plan.proposed_steps.length ?? 0,
  actual_steps: run.executor.calls.filter((call) => call.started).length,
});

function recordOf(run: RunState, redact: Redactor): string {
  const { start, plannerDialogue, executorDialogue, revisions, approvals } = run;
  const { calls, output } = run.executor;
  const clip = (text: string) => clipText(text, RECORD_TOKENS / (2 * calls.length + 1), redact);
  return stringifyExact({
    task: start.task,
    clarifications: plannerDialogue.concat(executorDialogue),
    plans: revisions.map(({ plan }) => plan),
    approvals: [...approvals.values()].map(({ kind, tool, status, note }) => ({ kind, tool, status, note })),
    calls: calls
      .filter((call) => call.finished)
      .map(({ name, arguments: raw, started, starts, cutOffs, finished }) => ({
        tool: name,
        arguments: clip(raw),
        ran: started && cutOffs === starts ? "unknown: it may have had its effect" : started !== undefined,
        step: started?.step,
        failed: finished?.is_error,
        result: clip(finished?.text ?? ""),
      })),
    final_reply: output,
  });
}

/** If the reviewer fails, the review has only the journal's facts. Throws an `Outage` if it can be asked later. */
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
    if (fault instanceof Outage || fault.code === "aborted" || fault.code === "store_unavailable") throw fault;
    return { type: "reviewed", review: { ...facts, error: fault.message } };
  }
}
