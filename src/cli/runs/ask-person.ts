import { isCancel, select, text } from "@clack/prompts";
import { Fault } from "../../core/fault.ts";
import { parseJson } from "../../core/json.ts";
import type { Runs } from "../../runs/runs.ts";
import type { Approval } from "../../runs/state/approval.ts";
import type { Run } from "../../runs/state/view.ts";
import { exactly, printable } from "../output/terminal.ts";
import { terminalActor } from "./actor.ts";
import { showApproval, showQuestions } from "./show-run.ts";

/** Asks at the terminal for what a waiting run needs. False if the person leaves it for later. */
export async function askPerson(runs: Runs, run: Run): Promise<boolean> {
  const pending = run.pending_approval;
  console.log(pending ? showApproval(pending) : showQuestions(run));
  try {
    return await (pending ? askApproval(runs, pending) : askAnswer(runs, run));
  } catch (error) {
    // Bad edited arguments, or someone else was quicker: the caller looks at the run again.
    if (!(error instanceof Fault) || (error.code !== "invalid_request" && error.code !== "conflict")) throw error;
    console.log(printable(error.message));
    return true;
  }
}

async function askApproval(runs: Runs, { id, kind, arguments: input }: Approval): Promise<boolean> {
  // The first option is the one that a stray Enter picks.
  const options = [
    { value: "later", label: "Decide later" },
    { value: "approve", label: "Approve" },
    { value: "deny", label: "Deny" },
    ...(kind === "call" ? [{ value: "edit", label: "Edit the arguments, and approve" }] : []),
  ];
  const decision = await select({ message: "What now?", options });
  if (isCancel(decision) || decision === "later") return false;
  const edited =
    decision === "edit" ? await text({ message: "The arguments, as JSON", initialValue: exactly(input) }) : undefined;
  if (isCancel(edited)) return true;
  await runs.decide(
    id,
    edited === undefined ? { decision } : { decision: "approve", arguments: parseJson(String(edited)) ?? edited },
    terminalActor(),
  );
  return true;
}

async function askAnswer(runs: Runs, run: Run): Promise<boolean> {
  const answer = await text({ message: "Your answer" });
  if (isCancel(answer)) return false;
  await runs.answer(run.id, { text: answer, question_id: run.question_id }, terminalActor());
  return true;
}
