import { isObject, type JsonObject, parseJson } from "../core/json.ts";
import { toNanos } from "../models/prices.ts";
import type { AgentDefinition } from "./agent.ts";
import type { Asked, Fact, RunEnding } from "./facts.ts";
import { gate, riskOf } from "./gate.ts";
import { readPlan } from "./plan.ts";
import { deniedNote, EXPIRED, PLAN_TOOL, repairNote, unknownOutcomeNote } from "./prompts.ts";
import { highest, reaches, type Tools } from "./risk.ts";
import { ASSUMED_PRICE } from "./spending.ts";
import type { CallRecord, Proposal, RunState } from "./state.ts";

export const MAX_REPAIRS = 2;
/** A call that is safe to repeat may still be what crashes the process. */
const MAX_UNASKED_STARTS = 3;

export type Rules = {
  readonly agent: AgentDefinition;
  readonly tools: Tools;
  readonly now: number;
  readonly approvalMs: number;
  /** A webhook is to hear of each approval. */
  readonly announces: boolean;
};

/** A fact to write down, or work whose result will be one. A `call_started` fact is followed by its call. */
export type Move = Fact | { readonly type: "plan" | "execute" | "review" | "announce" | "wait" };

const end = (status: RunEnding["status"], reason?: string): Fact => ({ type: "ended", status, reason });

export const PLAN_DENIED = end("cancelled", "A person denied the plan.");

/** An approval's id names its run, so that it can be found without an index. */
export const runOfApproval = (id: string): string => id.replace(/^apr/, "run").replace(/_\d+$/, "");

/** What a run does next. It is pure, so a run that is read back after a crash carries on exactly where it was. */
export function next(run: RunState, rules: Rules): Move {
  const { pending, proposal, current } = run;
  if (run.ending) return { type: "wait" };
  if (pending && Date.parse(pending.expires_at) <= rules.now)
    return { type: "approval_decided", id: pending.id, status: "expired" };
  if (pending) return { type: rules.announces && !run.announced ? "announce" : "wait" };
  if (proposal) return settle(proposal, run, rules);
  if (run.output !== undefined) return run.awaitsModel ? { type: "review" } : end("completed");
  if (current?.started) return recover(current, current.started, run, rules);
  const limit = limitReached(run, rules.agent);
  if (limit) return end("failed", limit);
  if (current) return handle(current, run, rules);
  return { type: run.status === "planning" ? "plan" : "execute" };
}

export const timeLimit = ({ limits }: AgentDefinition): string =>
  `The run reached its limit of ${limits.minutes} minutes (limits.minutes).`;

function limitReached(run: RunState, agent: AgentDefinition): string | undefined {
  const { steps, minutes, usd } = agent.limits;
  if (run.badPlans > MAX_REPAIRS) return `The executor's new plan was still invalid after ${MAX_REPAIRS} repairs.`;
  if (run.current && run.handled >= steps) return `The run reached its limit of ${steps} calls (limits.steps).`;
  if (run.cost >= toNanos(usd)) return `The run reached its limit of $${usd} (limits.usd).`;
  if (run.cost + run.assumedCost >= toNanos(usd))
    return `The run may have reached its limit of $${usd} (limits.usd): a model has no price, so it was counted at $${ASSUMED_PRICE.input} in and $${ASSUMED_PRICE.output} out per million tokens. Set its price under models.`;
  return run.ms >= minutes * 60_000 ? timeLimit(agent) : undefined;
}

function ask(asked: Omit<Asked, "expires_at" | "revision">, run: RunState, { now, approvalMs }: Rules): Fact {
  const id = `${run.id.replace(/^run/, "apr")}_${run.approvals.size + 1}`;
  const revision = (run.proposal ?? run.progress)?.revision ?? 0;
  return { type: "approval_requested", id, revision, expires_at: new Date(now + approvalMs).toISOString(), ...asked };
}

function settle({ plan, approval }: Proposal, run: RunState, rules: Rules): Move {
  if (plan.recommendation === "clarify") return { type: "wait" };
  if (plan.recommendation === "reject")
    return end("rejected", plan.rejection_reason || "The plan recommends against the task.");
  if (approval?.status === "denied") return PLAN_DENIED;
  if (approval?.status === "expired") return end("cancelled", "Nobody approved the plan in time.");
  const risk = highest(plan.proposed_steps.map((step) => step.risk));
  if (approval || !reaches(risk, rules.agent.approve_from)) return { type: "adopted" };
  // Nobody is asked to approve what could not then run.
  const limit = limitReached(run, rules.agent);
  return limit ? end("failed", limit) : ask({ kind: "plan", risk }, run, rules);
}

const refuse = (call: CallRecord, text: string): Fact => ({
  type: "call_finished",
  call_id: call.id,
  text,
  is_error: true,
});

function handle(call: CallRecord, run: RunState, rules: Rules): Fact {
  if (call.name === PLAN_TOOL && run.progress) {
    const read = readPlan(call.arguments, rules.tools);
    return read.problems === undefined
      ? { type: "planned", plan: read.value, call_id: call.id }
      : refuse(call, repairNote(PLAN_TOOL, read.problems));
  }
  const tool = rules.tools.get(call.name);
  const input = parseJson(call.arguments.trim() || "{}");
  if (!tool) return refuse(call, `There is no tool named ${call.name}.`);
  if (!isObject(input)) return refuse(call, "The arguments must be a JSON object.");
  const start = (given: JsonObject): Fact => ({
    type: "call_started",
    call_id: call.id,
    tool: tool.name,
    arguments: given,
    step: run.progress?.match(tool.name, given)?.step_number,
  });

  const { approval } = call;
  if (approval?.status === "approved") return start(call.edited ?? (approval.arguments as JsonObject));
  if (approval) return refuse(call, approval.status === "denied" ? deniedNote(approval.note) : EXPIRED);
  const wrong = tool.check(input);
  if (wrong) return refuse(call, `The arguments don't fit the tool: ${wrong}`);
  const verdict = gate(tool, input, run, rules.agent.approve_from);
  if (verdict.kind === "allow") return start(input);
  if (verdict.kind === "refuse") return refuse(call, deniedNote());
  const { risk, differences } = verdict;
  return ask({ kind: "call", risk, call_id: call.id, tool: tool.name, arguments: input, differences }, run, rules);
}

/** The call began, and its worker was lost before it could write down the result. */
function recover(call: CallRecord, started: NonNullable<CallRecord["started"]>, run: RunState, rules: Rules): Fact {
  const { call_id, tool: name, arguments: input, step } = started;
  const tool = rules.tools.get(name);
  const { approval } = call;
  if (!tool || (approval && approval.status !== "approved")) return refuse(call, unknownOutcomeNote(approval?.note));
  if (approval || ((tool.readOnly || tool.idempotent) && call.starts < MAX_UNASKED_STARTS))
    return { type: "call_started", call_id, tool: name, arguments: input, step };
  return ask(
    { kind: "outcome_unknown", risk: riskOf(tool, input, run), call_id, tool: name, arguments: input },
    run,
    rules,
  );
}
