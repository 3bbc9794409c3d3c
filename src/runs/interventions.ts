// What a person or a caller can tell a run. Each function gives the fact to append, or throws a Fault that says why not.
import * as z from "zod";
import { anObject, orAbsent } from "../core/check.ts";
import { stringifyExact } from "../core/exact-json.ts";
import { Fault, invalid } from "../core/fault.ts";
import { printableName } from "../keys/printable-name.ts";
import { withinSizeLimit } from "../tools/bounded.ts";
import { type Actor, describeActor, isSameActor } from "./actor.ts";
import { idWithin } from "./ids.ts";
import { type Approval, describeApproval, statusNow } from "./state/approval.ts";
import type { Fact } from "./state/facts.ts";
import type { RunState } from "./state/state.ts";
import type { Tools } from "./tools/risk.ts";
import { resultFact } from "./work/tool-call.ts";

export const textSchema = z.string().trim().min(1, "expected some text").max(200_000);

/** The person's name, for the record. */
const by = orAbsent(printableName(200).optional());

export const decisionSchema = z.strictObject({
  decision: z.enum(["approve", "deny"]),
  arguments: orAbsent(anObject.optional()),
  note: orAbsent(z.string().max(2000).optional()),
  by,
});
export type Decision = z.infer<typeof decisionSchema>;

export const answerSchema = z.object({ text: textSchema, question_id: z.string().nullish(), by });

export const resultSchema = z.strictObject({
  call: z.string(),
  output: z.custom((value) => value !== undefined, "expected text, or any JSON value"),
  is_error: orAbsent(z.boolean().default(false)),
});

const conflict = (message: string) => new Fault("conflict", message);

export function answerFact(run: RunState, given: z.infer<typeof answerSchema>, sender: Actor): Fact {
  const { status, questionId, lastAnsweredBy } = run;
  const actor = { ...sender, person: given.by };
  if (!questionId) throw conflict(`The run has no open questions; its status is ${status}.`);
  if (given.question_id != null && given.question_id !== questionId)
    throw conflict("That question is no longer open, so the answer was not used. The run has another: read it again.");
  // Whoever gave the last answer knows that this is a new question. Anyone else may still mean the old one.
  if (given.question_id == null && lastAnsweredBy && !isSameActor(lastAnsweredBy, actor))
    throw conflict(
      `An earlier question was answered ${describeActor(lastAnsweredBy)}, so this answer was not used. Read the open question, and answer it with its question_id.`,
    );
  return { type: "answered", text: given.text, by: actor };
}

export function cancelFact(run: RunState, actor: Actor): Fact {
  if (run.ending) throw conflict(`The run is ${run.ending.status} already.`);
  const reason = run.withCallWarning("A person cancelled the run.");
  return { type: "ended", status: "cancelled", reason, by: actor, cost_complete: run.awaitsModel ? false : undefined };
}

/** `loadTools` is called only to check edited arguments. */
export async function decisionFact(
  approval: Approval,
  { decision, arguments: edited, note, by: person }: Decision,
  sender: Actor,
  loadTools: () => Promise<Tools>,
): Promise<Fact> {
  if (statusNow(approval) !== "pending") throw conflict(`${describeApproval(approval)} Nothing was changed.`);
  if (edited && (approval.kind !== "call" || decision === "deny"))
    throw invalid("arguments", "only a call that is being approved can be edited");
  const tool = edited && (await loadTools()).get(String(approval.tool));
  const wrong = edited && (tool ? await tool.check(edited) : "it is no longer offered");
  if (wrong) throw invalid("arguments", `they don't fit ${approval.tool}: ${wrong}`);
  return {
    type: "approval_decided",
    id: approval.id,
    status: decision === "approve" ? "approved" : "denied",
    edited_arguments: edited,
    note: note?.trim() || undefined,
    decided_by: { ...sender, person },
  };
}

/** A late result is taken until the call has been handed out again, or the executor has been told to do without. */
export function callerResultFact(run: RunState, { call: id, output, is_error }: z.infer<typeof resultSchema>): Fact {
  const { ending } = run;
  const { current } = run.executor;
  const isOfThisRun = id === idWithin(run.id, "call", Number(/\d+$/.exec(id)?.[0]));
  if (!isOfThisRun) throw invalid("call", "expected the id of one of this run's calls");
  if (ending) throw conflict(`The run is ${ending.status} already.`);
  if (current?.started?.for_caller?.id !== id)
    throw conflict("The run is not waiting for that call: it has its result already, or has gone on without it.");
  const text = withinSizeLimit(typeof output === "string" ? output : stringifyExact(output));
  return resultFact(current, { text, isError: is_error });
}
