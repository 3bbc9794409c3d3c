import type { JsonObject } from "../core/json.ts";
import { type Message, type Part, resultOf, text } from "../core/transcript.ts";
import { toNanos } from "../models/prices.ts";
import { callKey } from "./call-key.ts";
import type { Asked, Decided, Entry, Fact, ModelCall, Review, RunEnding } from "./facts.ts";
import { isReviewed } from "./modes.ts";
import type { Plan } from "./plan.ts";
import { PlanProgress } from "./progress.ts";
import { ADOPTED, answerNote, PLAN_TOOL } from "./prompts.ts";

export type Approval = Asked &
  Omit<Decided, "status"> & { readonly id: string; readonly status: "pending" | Decided["status"] };

type Of<Type extends Fact["type"]> = Extract<Fact, { type: Type }>;

/** One of the executor's calls, and what has become of it so far. */
export type CallRecord = ModelCall & {
  /** The latest approval for it that has not been spent. */
  approval?: Approval;
  /** The arguments that a person put in place of the model's. */
  edited?: JsonObject;
  started?: Of<"call_started">;
  /** How many times it has been started. */
  starts: number;
  finished?: Of<"call_finished">;
};

/** A plan that has not taken force yet. */
export type Proposal = {
  readonly plan: Plan;
  readonly revision: number;
  readonly callId?: string;
  approval?: Approval;
};

export type Clarification = { readonly questions: readonly string[]; readonly answer: string };

export type Status = "planning" | "running" | "needs_input" | "needs_approval" | RunEnding["status"];

/** A run, as the fold of its journal. Nothing changes it but `add`. */
export class RunState {
  readonly id: string;
  readonly start: Entry & Of<"started">;
  seq = 0;
  /** Every plan that was proposed, oldest first. */
  readonly revisions: PlanProgress[] = [];
  proposal?: Proposal;
  /** The first plan to take force, which the executor's prompt opens with, and the one in force now. */
  firstPlan?: Plan;
  progress?: PlanProgress;
  /** What the planner asked and was answered, and what the executor did. */
  readonly dialogue: Clarification[] = [];
  readonly laterDialogue: Clarification[] = [];
  readonly approvals = new Map<string, Approval>();
  pending?: Approval;
  announced = false;
  /** By `callKey`. */
  readonly deniedCalls = new Set<string>();
  /** The executor's replies and their results. */
  readonly transcript: Message[] = [];
  readonly calls: CallRecord[] = [];
  /** Calls are handled in order, and this many are over. */
  handled = 0;
  /** The executor's invalid plans in a row. */
  badPlans = 0;
  output?: string;
  review?: Review;
  ending?: RunEnding;
  ms = 0;
  /** In nanodollars. */
  cost = 0;
  assumedCost = 0;
  costIsComplete = true;

  constructor(id: string, entries: readonly Entry[]) {
    this.id = id;
    this.start = entries[0] as RunState["start"];
    for (const entry of entries) this.#apply(entry);
  }

  get current(): CallRecord | undefined {
    return this.calls[this.handled];
  }

  get status(): Status {
    if (this.ending) return this.ending.status;
    if (this.pending) return "needs_approval";
    if (this.proposal?.plan.recommendation === "clarify") return "needs_input";
    const planned = this.progress || this.proposal?.approval?.status === "approved";
    return planned || this.start.mode === "direct" ? "running" : "planning";
  }

  /** Its next fact comes from a model, so a turn may be under way whose cost the journal doesn't have. */
  get awaitsModel(): boolean {
    if (this.ending || this.proposal || this.current) return false;
    return this.output === undefined || (isReviewed(this.start.mode) && !this.review);
  }

  /** Takes in a new fact, and returns its entry for the journal. */
  add(fact: Fact): Entry {
    const entry = { seq: this.seq + 1, at: new Date().toISOString(), ...fact };
    this.#apply(entry);
    return entry;
  }

  #apply(entry: Entry): void {
    this.seq = entry.seq;
    this.ms += entry.ms ?? 0;
    this.cost += toNanos(entry.cost_usd ?? 0);
    this.assumedCost += toNanos(entry.assumed_usd ?? 0);
    this.costIsComplete &&= entry.cost_complete ?? true;
    this.#fold(entry);
  }

  #fold(fact: Fact): void {
    if (fact.type === "planned") this.#propose(fact);
    else if (fact.type === "adopted") this.#adopt();
    else if (fact.type === "answered") this.#answer(fact.text);
    else if (fact.type === "approval_requested") this.#request(fact);
    else if (fact.type === "approval_announced") this.announced = this.pending?.id === fact.id;
    else if (fact.type === "approval_decided") this.#decide(fact);
    else if (fact.type === "replied") this.#reply(fact);
    else if (fact.type === "call_started") this.#startCall(fact);
    else if (fact.type === "call_finished") this.#finishCall(fact);
    else if (fact.type === "reviewed") this.review = fact.review;
    else if (fact.type === "ended") this.#end(fact);
  }

  #propose({ plan, call_id }: Of<"planned">): void {
    const revision = this.revisions.length + 1;
    this.revisions.push(new PlanProgress(plan, revision));
    this.proposal = { plan, revision, callId: call_id };
    this.badPlans = 0;
  }

  #adopt(): void {
    const { plan, approval } = this.proposal as Proposal;
    this.progress = this.revisions.at(-1) as PlanProgress;
    this.progress.approved = approval?.status === "approved";
    this.firstPlan ??= plan;
    this.#settleProposal(ADOPTED);
  }

  #answer(answer: string): void {
    const { plan, callId } = this.proposal as Proposal;
    (callId ? this.laterDialogue : this.dialogue).push({ questions: plan.missing_information ?? [], answer });
    // The answer may be "don't", so what was approved before it no longer runs unasked.
    if (this.progress) this.progress.approved = false;
    this.#settleProposal(answerNote(answer));
  }

  #settleProposal(result: string): void {
    if (this.proposal?.callId) this.#tell(this.proposal.callId, result, false);
    this.proposal = undefined;
  }

  #request(asked: Of<"approval_requested">): void {
    const { id, kind, revision, risk, expires_at, call_id, tool, arguments: input, differences } = asked;
    const subject = { call_id, tool, arguments: input, differences };
    this.pending = { id, kind, status: "pending", revision, risk, expires_at, ...subject };
    this.approvals.set(id, this.pending);
    this.announced = false;
  }

  #decide({ status, edited_arguments, note }: Decided): void {
    const approval = { ...(this.pending as Approval), status, edited_arguments, note };
    const subject = approval.kind === "plan" ? this.proposal : this.current;
    this.approvals.set(approval.id, approval);
    this.pending = undefined;
    if (subject) subject.approval = approval;
    const { tool, arguments: asked } = approval;
    if (!tool || !asked) return;
    if (status === "denied") this.deniedCalls.add(callKey(tool, asked));
    if (edited_arguments) this.#edit(tool, asked, edited_arguments);
  }

  /** A person who changes a planned call takes back the plan's approval of the original. */
  #edit(tool: string, original: JsonObject, edited: JsonObject): void {
    (this.current as CallRecord).edited = edited;
    const step = this.progress?.match(tool, original);
    if (step?.arguments) this.progress?.mark(step.step_number, "tried");
  }

  #reply({ text: said, calls }: Of<"replied">): void {
    const parts: Part[] = calls.map((call) => ({ kind: "call", ...call }));
    this.transcript.push({ role: "assistant", parts: said ? [text(said), ...parts] : parts });
    for (const call of calls) this.calls.push({ ...call, starts: 0 });
    if (!calls.length) this.output = said;
  }

  #startCall(started: Of<"call_started">): void {
    const call = this.current as CallRecord;
    Object.assign(call, { started, starts: call.starts + 1, approval: undefined });
    if (started.step !== undefined) this.progress?.mark(started.step, "tried");
  }

  #finishCall(finished: Of<"call_finished">): void {
    const call = this.current as CallRecord;
    call.finished = finished;
    if (call.started?.step !== undefined && !finished.is_error) this.progress?.mark(call.started.step, "done");
    if (call.name === PLAN_TOOL && this.progress) this.badPlans += 1;
    this.#tell(call.id, finished.text, finished.is_error);
  }

  #tell(callId: string, result: string, isError: boolean): void {
    this.transcript.push({ role: "user", parts: [resultOf(callId, result, isError || undefined)] });
    this.handled += 1;
  }

  #end({ status, reason }: RunEnding): void {
    this.ending = { status, reason };
    if (this.pending) this.#decide({ status: "expired" });
  }
}
