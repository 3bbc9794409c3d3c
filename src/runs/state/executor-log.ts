import type { JsonObject } from "../../core/json.ts";
import { type Message, type Part, resultOf, text } from "../../core/transcript.ts";
import { markLasting } from "../../reuse/lasting.ts";
import type { Approval } from "./approval.ts";
import { callKey } from "./call-key.ts";
import type { FactOf, ModelCall } from "./facts.ts";

/** One of the executor's calls, and what has become of it so far. */
export type CallRecord = ModelCall & {
  /** The latest decision on it, until that has been acted on. */
  approval?: Approval;
  /** The arguments that a person put in place of the model's, and what they wrote. */
  edited?: JsonObject;
  note?: string;
  started?: FactOf<"call_started">;
  /** How many times it has been started. */
  starts: number;
  /** How many of those starts gave no result, and may have had their effect. */
  cutOffs: number;
  finished?: FactOf<"call_finished">;
};

/** The executor's part of a run: what it has said, and what has become of its calls. They are handled in order. */
export class ExecutorLog {
  /** Its replies and their results. */
  readonly transcript: Message[] = [];
  readonly calls: CallRecord[] = [];
  /** How many of the calls are over. */
  handled = 0;
  /** By `callKey`: the calls that a person denied, each with the revision of the plan that was then in force. */
  readonly deniedCalls = new Map<string, number>();
  /** By `callKey`: the calls whose outcome nobody knows. */
  readonly cutOffCalls = new Set<string>();
  /** Its final reply. */
  output?: string;

  /** The first call that is not over. The methods that follow `reply` are about this one. */
  get current(): CallRecord | undefined {
    return this.calls[this.handled];
  }

  reply({ text: said, calls }: FactOf<"replied">): void {
    const parts: Part[] = calls.map((call) => ({ kind: "call", ...call }));
    this.transcript.push(markLasting({ role: "assistant", parts: said ? [text(said), ...parts] : parts }));
    for (const call of calls) this.calls.push({ ...call, starts: 0, cutOffs: 0 });
    if (!calls.length) this.output = said;
  }

  decide(approval: Approval): void {
    const { kind, status, tool = "", arguments: input = {}, edited_arguments, note } = approval;
    const call = this.current as CallRecord;
    call.approval = approval;
    // The executor reads no note until the call is over, which can take more than one decision.
    if (note) call.note = call.note ? `${call.note}\n${note}` : note;
    call.edited = edited_arguments ?? call.edited;
    if (status === "denied") this.deniedCalls.set(callKey(tool, input), approval.revision);
    if (kind === "outcome_unknown") this.#markCutOff(call);
  }

  start(started: FactOf<"call_started">): void {
    const call = this.current as CallRecord;
    Object.assign(call, { started, starts: call.starts + 1, approval: undefined });
  }

  /** Returns the call that is now over. */
  finish(finished: FactOf<"call_finished">): CallRecord {
    const call = this.current as CallRecord;
    call.finished = finished;
    if (finished.cut_off) this.#markCutOff(call);
    this.tell(finished.text, finished.is_error, finished.images);
    return call;
  }

  /** Gives the call its result, and moves on to the next. */
  tell(result: string, isError = false, images: readonly Part[] = []): void {
    const told = resultOf((this.current as CallRecord).id, result, isError || undefined);
    this.transcript.push(markLasting({ role: "user", parts: [{ ...told, content: [...told.content, ...images] }] }));
    this.handled += 1;
  }

  #markCutOff(call: CallRecord): void {
    call.cutOffs = call.starts;
    if (call.started) this.cutOffCalls.add(callKey(call.started.tool, call.started.arguments));
  }
}
