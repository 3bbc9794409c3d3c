import { eventsOf } from "../../core/events.ts";
import { type Message, type Trigger, text } from "../../core/transcript.ts";
import type { HookContext } from "../../loop/hooks.ts";
import { adviceNote } from "../prompts.ts";
import type { TextSink } from "./ask-advisor.ts";
import { type ConsultOptions, type ConsultResult, consult, modelOf } from "./consult.ts";
import type { ConsultationRequest } from "./consultation-request.ts";

export type ConsultantOptions = ConsultOptions & {
  /** The client can be sent advice as it is written. */
  readonly streams: boolean;
  /** Even the advice of an advisor that it did not declare. */
  readonly streamsHidden?: boolean;
};

export type FinishedConsultation = ConsultationRequest & ConsultResult;

/**
 * How every hook consults: it tells the other hooks, and shows a client the consultations of an advisor that it
 * declared. Once the client has left, its methods throw the signal's reason.
 */
export class Consultant {
  readonly #options: ConsultantOptions;

  constructor(options: ConsultantOptions) {
    this.#options = options;
  }

  async consult(request: ConsultationRequest, context: HookContext): Promise<FinishedConsultation> {
    return (await this.consultTogether([request], context))[0] as FinishedConsultation;
  }

  /** Once all are over, their ends are told in order. */
  async consultTogether(requests: readonly ConsultationRequest[], context: HookContext) {
    const options = this.#options;
    await context.show(requests.flatMap(startEvents));
    const finished = await Promise.all(requests.map((request) => this.#run(request, context)));
    options.deps.signal.throwIfAborted();
    await context.show(finished.flatMap(endEvents));
    for (const each of finished)
      await context.announce({
        type: "consultation_end",
        ...factsOf(each),
        outcome: each.outcome,
        record: each.record,
      });
    return finished;
  }

  async #run(request: ConsultationRequest, context: HookContext): Promise<FinishedConsultation> {
    const model = modelOf(request, this.#options);
    let announced: Promise<void> | undefined;
    const onAdmitted = () =>
      (announced ??= context.announce({ type: "consultation_start", ...factsOf(request), model }));
    const options = { ...this.#options, deps: { ...this.#options.deps, onAdmitted } };
    return { ...request, ...(await consult(request, context.transcript, options, this.#relay(request, context))) };
  }

  #relay({ callId, id: own, advisor }: ConsultationRequest, { show }: HookContext): TextSink | undefined {
    const { streams, streamsHidden } = this.#options;
    const id = streamsHidden ? (callId ?? own) : advisor.type && callId;
    if (!streams || !advisor.streams || !id) return undefined;
    return (text) => show([{ type: "advising", id, name: advisor.name, text }]);
  }
}

/** Marks where the gateway consulted by itself, with the advice if the executor is to read it. */
export const consultationMark = (trigger: Trigger, advice?: string): Message => ({
  role: "user",
  parts: advice ? [text(adviceNote(trigger, advice))] : [],
  trigger,
});

const factsOf = ({ id, callId, trigger, advisor }: ConsultationRequest) => ({
  id,
  trigger,
  name: advisor.name,
  declared: Boolean(advisor.type && callId),
});

const startEvents = ({ callId: id, resumed, advisor: { type, name } }: ConsultationRequest) =>
  type && id && !resumed ? eventsOf({ kind: "consult", id, type, name }) : [];

const endEvents = ({ callId: id, advisor: { type, name }, outcome }: FinishedConsultation) =>
  type && id ? eventsOf({ kind: "advice", id, type, name, outcome }) : [];
