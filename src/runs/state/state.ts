import { toNanos } from "../../models/prices.ts";
import type { Actor } from "../actor.ts";
import { idWithin } from "../ids.ts";
import { isReviewed } from "../modes.ts";
import type { Plan } from "../roles/plan.ts";
import { adoptedNote, answerNote, PLAN_TOOL } from "../roles/prompts.ts";
import type { Approval } from "./approval.ts";
import { ExecutorLog } from "./executor-log.ts";
import type { ApprovalDecision, Entry, Fact, FactOf, Review, RunEnding, RunPause } from "./facts.ts";
import { PlanProgress } from "./progress.ts";
import type { RunStatus } from "./status.ts";

/** A plan that has not taken force yet. */
export type Proposal = {
  readonly plan: Plan;
  readonly revision: number;
  /** The executor's call that submitted it. */
  readonly callId?: string;
  approval?: Approval;
};

export type Clarification = { readonly questions: readonly string[]; readonly answer: string };

/** A run, as its journal adds up. Nothing changes it but `add`. */
export class RunState {
  readonly id: string;
  readonly start: Entry & FactOf<"started">;
  seq = 0;

  /** Every plan that was proposed, oldest first. */
  readonly revisions: PlanProgress[] = [];
  proposal?: Proposal;
  /** The first plan to take force, which the executor's prompt opens with. */
  firstPlan?: Proposal;
  /** The plan in force now. */
  progress?: PlanProgress;
  /** The executor's invalid plans in a row. */
  badPlans = 0;

  readonly plannerDialogue: Clarification[] = [];
  readonly executorDialogue: Clarification[] = [];
  lastAnsweredBy?: Actor;

  readonly approvals = new Map<string, Approval>();
  pending?: Approval;
  /** A person has left a note, or given an answer, since the executor last replied. */
  hasUnreadNote = false;

  readonly executor = new ExecutorLog();
  review?: Review;
  /** The planners and executors, by the names that the agent had for them. */
  readonly modelsThatAnswered = new Set<string>();

  // These three hold only until the next entry.
  /** The call that the caller is running. */
  awaitedCall?: FactOf<"call_started">;
  pause?: RunPause;
  /** The webhook has been told where the run stands. */
  announced = false;
  /** Pauses with no progress between them. */
  pausesInARow = 0;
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

  get status(): RunStatus {
    if (this.ending) return this.ending.status;
    if (this.pause) return "paused";
    if (this.pending) return "needs_approval";
    if (this.awaitedCall) return "needs_results";
    if (this.proposal?.plan.recommendation === "clarify") return "needs_input";
    const planned = this.progress || this.proposal?.approval?.status === "approved";
    return planned || this.start.mode === "direct" ? "running" : "planning";
  }

  get questionId(): string | undefined {
    return this.status === "needs_input" ? idWithin(this.id, "qst", this.revisions.length) : undefined;
  }

  /** Its next fact comes from a model, so a turn may be under way whose cost the journal doesn't have. */
  get awaitsModel(): boolean {
    if (this.ending || this.pause || this.proposal || this.executor.current) return false;
    return this.executor.output === undefined || (isReviewed(this.start.mode) && !this.review);
  }

  /** Why the run stops, with a warning if it stops in the middle of a call. */
  withCallWarning(reason: string): string {
    const { current } = this.executor;
    if (!current?.started) return reason;
    return `${reason.replace(/\.$/, "")}. A call to ${current.name} had begun, and may have had its effect.`;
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
    if ("model" in entry && entry.model) this.modelsThatAnswered.add(entry.model);
    this.announced = entry.type === "approval_announced" || entry.type === "announced";
    if (!this.announced) this.pause = this.awaitedCall = undefined;
    if (!(this.announced || entry.type === "paused" || entry.type === "resumed")) this.pausesInARow = 0;
    this.#fold(entry);
  }

  #fold(entry: Entry): void {
    switch (entry.type) {
      case "planned":
        this.#propose(entry);
        break;
      case "adopted":
        this.#adopt();
        break;
      case "answered":
        this.#answer(entry);
        break;
      case "approval_requested":
        this.#request(entry);
        break;
      case "approval_decided":
        this.#decide(entry, entry.at);
        break;
      case "replied":
        this.executor.reply(entry);
        this.hasUnreadNote = false;
        break;
      case "call_started":
        this.#startCall(entry);
        break;
      case "call_finished":
        this.#finishCall(entry);
        break;
      case "reviewed":
        this.review = entry.review;
        break;
      case "paused":
        this.pause = { reason: entry.reason, retry_at: entry.retry_at };
        this.pausesInARow += 1;
        break;
      case "ended":
        this.ending = { status: entry.status, reason: entry.reason };
        if (this.pending) this.#decide({ status: "expired" }, entry.at);
        break;
      case "started":
      case "approval_announced":
      case "announced":
      case "resumed":
      case "interrupted":
        break;
      default:
        entry satisfies never;
    }
  }

  get #latestRevision(): PlanProgress {
    return this.revisions.at(-1) as PlanProgress;
  }

  #propose({ plan, call_id }: FactOf<"planned">): void {
    const revision = this.revisions.length + 1;
    this.revisions.push(new PlanProgress(plan, revision));
    this.proposal = { plan, revision, callId: call_id };
    this.badPlans = 0;
  }

  #adopt(): void {
    const { approval } = this.proposal as Proposal;
    if (this.progress) this.progress.status = "replaced";
    this.progress = this.#latestRevision;
    this.progress.status = "in_force";
    this.progress.approvalId = approval?.id;
    this.firstPlan ??= this.proposal;
    this.#closeProposal(adoptedNote(approval?.note));
  }

  #answer({ text: answer, by }: FactOf<"answered">): void {
    const { plan, callId } = this.proposal as Proposal;
    (callId ? this.executorDialogue : this.plannerDialogue).push({ questions: plan.missing_information ?? [], answer });
    this.lastAnsweredBy = by;
    this.hasUnreadNote = true;
    // The answer may be "don't", so what was approved before it no longer runs unasked.
    if (this.progress) this.progress.approvalId = undefined;
    this.#closeProposal(answerNote(answer));
  }

  #closeProposal(result: string): void {
    if (this.proposal?.callId) this.executor.tell(result);
    this.proposal = undefined;
  }

  #request(request: FactOf<"approval_requested">): void {
    const { id, kind, revision, risk, expires_at, call_id, tool, arguments: input, differences } = request;
    const subject = { call_id, tool, arguments: input, differences };
    this.pending = { id, kind, status: "pending", revision, risk, expires_at, ...subject };
    this.approvals.set(id, this.pending);
  }

  /** Takes the pending approval off the table, and returns it as it now stands. */
  #close({ status, edited_arguments, note, decided_by }: ApprovalDecision, decided_at: string): Approval {
    const approval = { ...(this.pending as Approval), status, edited_arguments, note, decided_by, decided_at };
    this.approvals.set(approval.id, approval);
    this.pending = undefined;
    return approval;
  }

  #decide(decision: ApprovalDecision, at: string): void {
    const approval = this.#close(decision, at);
    if (decision.note) this.hasUnreadNote = true;
    if (decision.edited_arguments) this.#withdrawStepOf(approval);
    if (approval.kind === "plan") {
      (this.proposal as Proposal).approval = approval;
      if (decision.status !== "approved") this.#latestRevision.status = decision.status;
    } else this.executor.decide(approval);
  }

  /** A person who changes a planned call takes back the plan's approval of the original. */
  #withdrawStepOf({ tool = "", arguments: original = {} }: Approval): void {
    const step = this.progress?.match(tool, original);
    if (step?.arguments && !this.progress?.stateOf(step)) this.progress?.mark(step.step_number, "not_run");
  }

  #startCall(started: FactOf<"call_started">): void {
    const planApproval = started.step === undefined ? undefined : this.progress?.approvalId;
    const used = this.approvals.get(this.executor.current?.approval?.id ?? planApproval ?? "");
    if (used) this.approvals.set(used.id, { ...used, used: true });
    if (started.step !== undefined) this.progress?.mark(started.step, "tried");
    if (started.for_caller) this.awaitedCall = started;
    this.executor.start(started);
  }

  #finishCall(finished: Entry & FactOf<"call_finished">): void {
    // A caller's late result settles the question of whether to run the call again.
    if (this.pending) this.#close({ status: "expired" }, finished.at);
    const { name, started } = this.executor.finish(finished);
    if (started?.step !== undefined && !finished.is_error) this.progress?.mark(started.step, "done");
    if (name === PLAN_TOOL && this.progress) this.badPlans += 1;
  }
}
