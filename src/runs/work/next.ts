import { isObject, type JsonObject, parseJson } from "../../core/json.ts";
import { toNanos } from "../../models/prices.ts";
import type { AgentDefinition } from "../agent.ts";
import { idWithin } from "../ids.ts";
import { MAX_REPAIRS } from "../roles/asking.ts";
import { readPlan } from "../roles/plan.ts";
import { HELD_FOR_NOTE, notRunNote, PLAN_TOOL, repairNote, unknownOutcomeNote } from "../roles/prompts.ts";
import { callKey } from "../state/call-key.ts";
import type { CallRecord } from "../state/executor-log.ts";
import type { ApprovalRequest, Fact, FactOf, RunEnding } from "../state/facts.ts";
import type { Proposal, RunState } from "../state/state.ts";
import { gate, riskOf } from "../tools/gate.ts";
import { highest, type RatedTool, reaches, type Tools } from "../tools/risk.ts";
import { ASSUMED_PRICE } from "./spending.ts";

/** A call that is safe to repeat may still be what crashes the process. */
const MAX_UNASKED_STARTS = 3;

export type Rules = {
  readonly agent: AgentDefinition;
  /** Undefined until they are needed, since a tool server may be out. */
  readonly tools?: Tools;
  readonly now: number;
  readonly approvalMs: number;
};

/** What a worker is to do next. */
export type Move =
  | { readonly kind: "write"; readonly fact: Fact }
  | { readonly kind: "call"; readonly started: FactOf<"call_started"> }
  | { readonly kind: "plan" | "execute" | "review" | "load_tools" }
  /** `until` is null if only a person can move the run on, or it has ended. */
  | { readonly kind: "wait"; readonly until: number | null };

const write = (fact: Fact): Move => ({ kind: "write", fact });
const end = (status: RunEnding["status"], reason?: string) => write({ type: "ended", status, reason });

export const PLAN_DENIED: Fact = { type: "ended", status: "cancelled", reason: "A person denied the plan." };

/** It is pure, so a run that is read back after a crash carries on exactly where it was. */
export async function nextMove(run: RunState, rules: Rules): Promise<Move> {
  const { pause, pending, awaitedCall, proposal } = run;
  const { current } = run.executor;
  const { agent, tools, now } = rules;
  const waitFor = (time?: string): Move | undefined =>
    time && Date.parse(time) > now ? { kind: "wait", until: Date.parse(time) } : undefined;

  if (run.ending) return { kind: "wait", until: null };
  if (pause) return waitFor(pause.retry_at) ?? write({ type: "resumed" });
  if (pending)
    return waitFor(pending.expires_at) ?? write({ type: "approval_decided", id: pending.id, status: "expired" });
  const waitForCaller = waitFor(awaitedCall?.for_caller?.expires_at);
  if (waitForCaller) return waitForCaller;
  if (proposal) return afterProposal(proposal, run, rules);
  if (run.executor.output !== undefined) return run.awaitsModel ? { kind: "review" } : end("completed");
  if (!tools) return { kind: "load_tools" };
  if (current?.started) return afterCutOff(current, current.started, tools, run, rules);
  const limit = limitReached(run, agent);
  if (limit) return end("failed", limit);
  if (current) return handleCall(current, tools, run, rules);
  return { kind: run.status === "planning" ? "plan" : "execute" };
}

export const timeLimitReason = ({ limits }: AgentDefinition): string =>
  `The run reached its limit of ${limits.minutes} minutes (limits.minutes).`;

function limitReached(run: RunState, agent: AgentDefinition): string | undefined {
  const { steps, minutes, usd } = agent.limits;
  if (run.badPlans > MAX_REPAIRS) return `The executor's new plan was still invalid after ${MAX_REPAIRS} repairs.`;
  if (run.executor.current && run.executor.handled >= steps)
    return `The run reached its limit of ${steps} calls (limits.steps).`;
  if (run.cost >= toNanos(usd)) return `The run reached its limit of $${usd} (limits.usd).`;
  if (run.cost + run.assumedCost >= toNanos(usd))
    return `The run may have reached its limit of $${usd} (limits.usd): a model has no price, so it was counted at $${ASSUMED_PRICE.input} in and $${ASSUMED_PRICE.output} out per million tokens. Set its price under models.`;
  return run.ms >= minutes * 60_000 ? timeLimitReason(agent) : undefined;
}

function askApproval(request: Omit<ApprovalRequest, "expires_at" | "revision">, run: RunState, rules: Rules): Move {
  const id = idWithin(run.id, "apr", run.approvals.size + 1);
  const revision = (run.proposal ?? run.progress)?.revision ?? 0;
  const expires_at = new Date(rules.now + rules.approvalMs).toISOString();
  return write({ type: "approval_requested", id, revision, expires_at, ...request });
}

function afterProposal({ plan, approval }: Proposal, run: RunState, rules: Rules): Move {
  if (plan.recommendation === "clarify") return { kind: "wait", until: null };
  if (plan.recommendation === "reject")
    return end("rejected", plan.rejection_reason || "The plan recommends against the task.");
  if (approval?.status === "denied") return write(PLAN_DENIED);
  if (approval?.status === "expired") return end("cancelled", "Nobody approved the plan in time.");
  const risk = highest(plan.proposed_steps.map((step) => step.risk));
  if (approval || !reaches(risk, rules.agent.approve_from)) return write({ type: "adopted" });
  // Nobody is asked to approve what could not then run.
  const limit = limitReached(run, rules.agent);
  return limit ? end("failed", limit) : askApproval({ kind: "plan", risk }, run, rules);
}

const refuse = (call: CallRecord, text: string, cut_off?: true) =>
  write({ type: "call_finished", call_id: call.id, text, is_error: true, cut_off });

/** Our own tools are called by the worker. A caller's is handed over, under an id that no other start has. */
function startCall(call: CallRecord, tool: RatedTool, input: JsonObject, run: RunState, rules: Rules): Move {
  const step = call.started ? call.started.step : run.progress?.match(tool.name, input)?.step_number;
  const started = { type: "call_started", call_id: call.id, tool: tool.name, arguments: input, step } as const;
  if ("call" in tool) return { kind: "call", started };
  const expires_at = new Date(rules.now + Math.min(tool.timeoutS * 1000, rules.approvalMs)).toISOString();
  return write({ ...started, for_caller: { id: idWithin(run.id, "call", run.seq + 1), expires_at } });
}

async function handleCall(call: CallRecord, tools: Tools, run: RunState, rules: Rules): Promise<Move> {
  if (call.name === PLAN_TOOL && run.progress) {
    const read = await readPlan(call.arguments, tools);
    return read.problems === undefined
      ? write({ type: "planned", plan: read.value, call_id: call.id })
      : refuse(call, repairNote(PLAN_TOOL, read.problems));
  }
  const tool = tools.get(call.name);
  const input = parseJson(call.arguments.trim() || "{}");
  if (!tool) return refuse(call, `There is no tool named ${call.name}.`);
  if (!isObject(input)) return refuse(call, "The arguments must be a JSON object.");
  const notRun = (why: "denied" | "expired") =>
    refuse(call, notRunNote(why, run.executor.cutOffCalls.has(callKey(tool.name, input)), call.note));

  const { approval } = call;
  if (approval?.status === "approved")
    return startCall(call, tool, call.edited ?? (approval.arguments as JsonObject), run, rules);
  if (approval) return notRun(approval.status === "denied" ? "denied" : "expired");
  // A note or an answer may say to skip this very call, which the executor made before it could read it.
  if (run.hasUnreadNote) return refuse(call, HELD_FOR_NOTE);
  const wrong = await tool.check(input);
  if (wrong) return refuse(call, `The arguments don't fit the tool: ${wrong}`);
  const verdict = gate(tool, input, run, rules.agent.approve_from);
  switch (verdict.kind) {
    case "allow":
      return startCall(call, tool, input, run, rules);
    case "refuse":
      return notRun("denied");
    case "ask": {
      const { risk, differences } = verdict;
      const subject = { call_id: call.id, tool: tool.name, arguments: input };
      return askApproval({ kind: "call", risk, ...subject, differences }, run, rules);
    }
  }
}

/** The call began, and no result came: its worker was lost, its server went down, or the caller never answered. */
function afterCutOff(
  call: CallRecord,
  started: FactOf<"call_started">,
  tools: Tools,
  run: RunState,
  rules: Rules,
): Move {
  const { call_id, tool: name, arguments: input } = started;
  const tool = tools.get(name);
  const { approval } = call;
  if (!tool || (approval && approval.status !== "approved"))
    return refuse(call, unknownOutcomeNote(call.edited, call.note), true);
  const isSafeToRepeat = !started.for_caller && (tool.readOnly || tool.idempotent) && call.starts < MAX_UNASKED_STARTS;
  if (approval || isSafeToRepeat) return startCall(call, tool, input, run, rules);
  const risk = riskOf(tool, input, run);
  return askApproval({ kind: "outcome_unknown", risk, call_id, tool: name, arguments: input }, run, rules);
}
