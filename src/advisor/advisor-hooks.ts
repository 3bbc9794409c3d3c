import { advisorResult, NATIVE_ADVISOR, type Outcome, outcomeText } from "../core/advisors.ts";
import { eventsOf, type Sink } from "../core/events.ts";
import { mintCallId } from "../core/ids.ts";
import {
  type Call,
  type Message,
  type Result,
  resultOf,
  type ToolName,
  type Trigger,
  text,
} from "../core/transcript.ts";
import type { LoopHooks, RoundReview } from "../loop/loop.ts";
import type { Advisor } from "./advisor.ts";
import type { TextSink } from "./ask-advisor.ts";
import { approves, type CheckpointSettings, Checkpoints } from "./checkpoints.ts";
import { type ConsultOptions, consult } from "./consult.ts";
import { type ConsultationRequest, readAdvisorCall, requestWithoutPrompt } from "./consultation-request.ts";
import { failure } from "./failures.ts";
import { adviceNote } from "./prompts.ts";

export type AdvisorHooksOptions = ConsultOptions & {
  readonly advisors: readonly Advisor[];
  /** The advisor that checkpoints ask, and when they fire. */
  readonly checks?: { readonly advisor: Advisor; readonly settings: CheckpointSettings };
  /** The advisor that `tool_choice` names, and whether the executor can be made to call it. */
  readonly forced?: { readonly advisor: Advisor; readonly byExecutor: boolean };
  /** Calls that the history ends with, and their advisor. */
  readonly pending?: { readonly advisor: Advisor; readonly ids: readonly string[] };
  /** Uses of Anthropic's tool earlier in this task. */
  readonly nativeUses: number;
  /** A side request, such as a compaction: the tools stay declared, but nothing is spent on advice. */
  readonly closed: boolean;
  /** The client can be sent advice as it is written. */
  readonly streams: boolean;
  allows(model: string): boolean;
};

/** The most consultations in one round of an advisor that has no `max_uses`. They all read the same brief. */
const MOST_AT_ONCE = 4;

type Finished = ConsultationRequest & { readonly outcome: Outcome };

/** A turn's advisors, as the loop sees them. Once the client has left, its methods throw the signal's reason. */
export class AdvisorHooks implements LoopHooks {
  readonly insists?: LoopHooks["insists"];
  readonly #setup: AdvisorHooksOptions;
  readonly #checks?: { readonly advisor: Advisor; readonly due: Checkpoints };
  readonly #uses = new Map<Advisor, number>();
  #watching = false;

  constructor(setup: AdvisorHooksOptions) {
    this.#setup = setup;
    const { checks, forced, closed, allows } = setup;
    if (checks && !closed)
      this.#checks = { advisor: checks.advisor, due: new Checkpoints(checks.settings, (call) => this.owns(call)) };
    if (forced?.byExecutor) {
      const { advisor } = forced;
      this.insists = {
        tool: advisor.tool.name,
        metBy: (call) => this.#advisorOf(call) === advisor && !readAdvisorCall(call, advisor, allows).refusal,
        otherwise: (transcript, show) => this.#force(advisor, transcript, show),
      };
    }
  }

  owns(tool: ToolName): boolean {
    return this.#advisorOf(tool) !== undefined;
  }

  /** A client that sees consultations gets its own calls after them. */
  holdsCalls(): boolean {
    return this.#watching || this.#setup.advisors.some((advisor) => advisor.type);
  }

  async open(transcript: readonly Message[], show: Sink): Promise<Message[]> {
    const { pending, forced } = this.#setup;
    const checks = this.#checks;
    const added: Message[] = [];
    if (pending) {
      const requests = pending.ids.map((id) => requestWithoutPrompt(id, pending.advisor, "executor", transcript));
      added.push({ role: "user", parts: (await this.#finish(requests, transcript, show)).map(toolResult) });
    }
    if (forced && !forced.byExecutor) added.push(await this.#force(forced.advisor, transcript, show));
    if (checks?.due.isStuck(transcript))
      added.push((await this.#check(checks.advisor, "stuck", transcript.concat(added))).message);
    this.#watching = checks?.due.watchesCalls(transcript) ?? false;
    return added;
  }

  async run(calls: readonly Call[], transcript: readonly Message[], show: Sink): Promise<Result[]> {
    const requests = calls.map((call) => readAdvisorCall(call, this.#advisorOf(call) as Advisor, this.#setup.allows));
    await show(requests.flatMap(starting));
    return (await this.#finish(requests, transcript, show)).map(toolResult);
  }

  async review(calls: readonly Call[], transcript: readonly Message[]): Promise<RoundReview | undefined> {
    const checks = this.#checks;
    const trigger = checks?.due.afterRound(calls, transcript);
    if (trigger === "before_tools") this.#watching = false;
    return checks && trigger && this.#check(checks.advisor, trigger, transcript);
  }

  #advisorOf({ name, namespace }: ToolName): Advisor | undefined {
    return namespace ? undefined : this.#setup.advisors.find((advisor) => advisor.tool.name === name);
  }

  /** A consultation that the client asked for and the executor didn't make. */
  async #force(advisor: Advisor, transcript: readonly Message[], show: Sink): Promise<Message> {
    const request = requestWithoutPrompt(mintCallId(), advisor, "forced", transcript);
    await show(starting(request));
    const [finished] = await this.#finish([request], transcript, show);
    return note("forced", finished?.outcome.status === "ok" ? finished.outcome.advice : undefined);
  }

  async #check(advisor: Advisor, trigger: Trigger, transcript: readonly Message[]): Promise<RoundReview> {
    const outcome = await consult({ id: "", advisor, trigger }, transcript, this.#setup);
    this.#setup.deps.signal.throwIfAborted();
    const again = outcome.status === "ok" && (trigger === "stuck" || !approves(outcome.advice));
    return { message: note(trigger, again ? outcome.advice : undefined), again };
  }

  /** Runs together the consultations whose start the client has seen, and shows their results in the same order. */
  async #finish(
    requests: readonly ConsultationRequest[],
    transcript: readonly Message[],
    show: Sink,
  ): Promise<Finished[]> {
    const finished = await Promise.all(
      withoutExcess(requests).map(async (request) => ({
        ...request,
        outcome: await consult(this.#admit(request), transcript, this.#setup, this.#relay(request, show)),
      })),
    );
    this.#setup.deps.signal.throwIfAborted();
    await show(finished.flatMap(ending));
    return finished;
  }

  /** Counts a use. A call that is refused for another reason isn't one. */
  #admit(request: ConsultationRequest): ConsultationRequest {
    const { advisor, refusal } = request;
    if (refusal) return request;
    const { closed, nativeUses } = this.#setup;
    const uses = this.#uses.get(advisor) ?? (advisor.type === NATIVE_ADVISOR ? nativeUses : 0);
    if (closed || uses >= advisor.maxUses) return { ...request, refusal: failure("max_uses_exceeded") };
    this.#uses.set(advisor, uses + 1);
    return request;
  }

  #relay({ id, advisor: { type, name, streams } }: ConsultationRequest, show: Sink): TextSink | undefined {
    return this.#setup.streams && streams && type ? (text) => show([{ type: "advising", id, name, text }]) : undefined;
  }
}

function withoutExcess(requests: readonly ConsultationRequest[]): ConsultationRequest[] {
  let uncapped = 0;
  return requests.map((request) =>
    request.advisor.maxUses === Infinity && ++uncapped > MOST_AT_ONCE
      ? { ...request, refusal: failure("max_uses_exceeded") }
      : request,
  );
}

// Only a client that declared an advisor sees its consultations.
const starting = ({ id, advisor: { type, name } }: ConsultationRequest) =>
  type ? eventsOf({ kind: "consult", id, type, name }) : [];

const ending = ({ id, advisor: { type, name }, outcome }: Finished) =>
  type ? eventsOf({ kind: "advice", id, type, name, outcome }) : [];

function toolResult({ id, advisor: { type, name }, outcome }: Finished): Result {
  const said = type === NATIVE_ADVISOR ? outcomeText(outcome) : JSON.stringify(advisorResult(outcome, name));
  return resultOf(id, said, outcome.status === "error" || undefined);
}

const note = (trigger: Trigger, advice: string | undefined): Message => ({
  role: "user",
  parts: advice ? [text(adviceNote(trigger, advice))] : [],
  trigger,
});
