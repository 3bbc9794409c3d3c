import { advisorResult, NATIVE_ADVISOR, type Outcome, outcomeText } from "../core/advisors.ts";
import { eventsOf, type Sink } from "../core/events.ts";
import { mintCallId } from "../core/ids.ts";
import { isObject, parseJson } from "../core/json.ts";
import type { Tool } from "../core/request.ts";
import { type Call, type Message, type Result, resultOf, type Trigger, text, textOf } from "../core/transcript.ts";
import type { Host, Review } from "../loop/loop.ts";
import type { Target, Targets } from "../providers/provider.ts";
import type { Advisor } from "./advisor.ts";
import { approves, type CheckpointSettings, Checkpoints } from "./checkpoints.ts";
import { type Consulted, type Consulting, consult, failure } from "./consult.ts";
import { adviceNote } from "./prompts.ts";
import { latestRequest } from "./task.ts";

export type PanelSetup = {
  readonly advisors: readonly Advisor[];
  /** The advisor that checkpoints ask, and when they fire. */
  readonly checks?: { readonly advisor: Advisor; readonly settings: CheckpointSettings };
  /** The advisor that `tool_choice` names, and whether the executor can be made to call it. */
  readonly forced?: { readonly advisor: Advisor; readonly byExecutor: boolean };
  /** Calls to the first advisor that the history ends with. */
  readonly pending: readonly string[];
  /** Uses of Anthropic's tool earlier in this task. */
  readonly nativeUses: number;
  /** A side request, such as a compaction: the tools stay declared, but nothing is spent on advice. */
  readonly closed: boolean;
  readonly streams: boolean;
  /** The executor's tools, ours included. */
  readonly tools: readonly Tool[];
  /** The model that an advisor is when neither it nor the call names one. */
  readonly defaultModel: string;
  readonly shared: Consulting;
  find(model: string): Target | undefined;
  allows(model: string): boolean;
};

/** One consultation to be held. `refusal` is set when it won't be. */
type Session = {
  readonly id: string;
  readonly advisor: Advisor;
  readonly trigger: Trigger | "executor";
  readonly question?: string;
  readonly model?: string;
  readonly refusal?: Outcome;
  /** The client has seen the call already. */
  readonly announced?: boolean;
};

/** A turn's advisors, as the loop sees them. */
export class Panel implements Host {
  readonly insists?: Host["insists"];
  readonly #setup: PanelSetup;
  readonly #checkpoints?: Checkpoints;
  readonly #uses = new Map<Advisor, number>();
  #watching = false;

  constructor(setup: PanelSetup) {
    this.#setup = setup;
    const { checks, forced, closed, advisors, nativeUses } = setup;
    if (checks && !closed) this.#checkpoints = new Checkpoints(checks.settings, (call) => this.owns(call));
    for (const advisor of advisors) this.#uses.set(advisor, advisor.type === NATIVE_ADVISOR ? nativeUses : 0);
    if (forced?.byExecutor) {
      this.insists = {
        tool: forced.advisor.tool.name,
        otherwise: (transcript, show) => this.#force(forced.advisor, transcript, show),
      };
    }
  }

  owns(call: Call): boolean {
    return this.#advisorOf(call) !== undefined;
  }

  /** A client that sees consultations gets its own calls after them. */
  holdsCalls(): boolean {
    return this.#watching || this.#setup.advisors.some((advisor) => advisor.type);
  }

  async open(transcript: readonly Message[], show: Sink): Promise<Message[]> {
    const { pending, forced, advisors } = this.#setup;
    const added: Message[] = [];
    const advisor = advisors.find(({ type }) => type === NATIVE_ADVISOR) ?? advisors[0];
    if (pending.length && advisor) {
      const sessions = pending.map((id) => this.#admit({ id, advisor, trigger: "executor", announced: true }));
      added.push({ role: "user", parts: await this.#answer(sessions, transcript, show) });
    }
    if (forced && !forced.byExecutor) added.push(...(await this.#force(forced.advisor, transcript, show)));
    if (this.#checkpoints?.isStuck(transcript))
      added.push((await this.#check("stuck", transcript.concat(added))).message);
    this.#watching = this.#checkpoints?.watchesCalls(transcript) ?? false;
    return added;
  }

  run(calls: readonly Call[], transcript: readonly Message[], show: Sink): Promise<Result[]> {
    return this.#answer(
      calls.map((call) => this.#admit(this.#read(call))),
      transcript,
      show,
    );
  }

  async review(calls: readonly Call[], transcript: readonly Message[]): Promise<Review | undefined> {
    const trigger = this.#checkpoints?.afterRound(calls, transcript);
    if (trigger === "before_tools") this.#watching = false;
    return trigger && this.#check(trigger, transcript);
  }

  #advisorOf({ name, namespace }: Call): Advisor | undefined {
    return namespace ? undefined : this.#setup.advisors.find((advisor) => advisor.tool.name === name);
  }

  #read(call: Call): Session {
    const advisor = this.#advisorOf(call) as Advisor;
    const session = { id: call.id, advisor, trigger: "executor" } as const;
    if (advisor.type === NATIVE_ADVISOR) return session;
    const input = parseJson(call.arguments);
    const field = (name: string) =>
      (isObject(input) && typeof input[name] === "string" && input[name].trim()) || undefined;
    const [question, model] = [field("prompt"), advisor.model ? undefined : field("model")];
    const refuse = (problem: string) => ({ ...session, question, refusal: failure("invalid_request", problem) });
    if (!question && !advisor.forwards) return refuse('The arguments must be a JSON object with a "prompt".');
    if (model && !this.#setup.allows(model)) return refuse('That "model" is not allowed here. Leave it out.');
    return { ...session, question, model };
  }

  /** Counts a use. A call that is refused for another reason isn't one. */
  #admit(session: Session): Session {
    if (session.refusal) return session;
    const uses = this.#uses.get(session.advisor) ?? 0;
    if (this.#setup.closed || uses >= session.advisor.maxUses)
      return { ...session, refusal: failure("max_uses_exceeded") };
    this.#uses.set(session.advisor, uses + 1);
    return session;
  }

  async #answer(sessions: readonly Session[], transcript: readonly Message[], show: Sink): Promise<Result[]> {
    const outcomes = await this.#holdInView(sessions, transcript, show);
    return sessions.map(({ id, advisor }, index) => {
      const outcome = outcomes[index] as Outcome;
      const said =
        advisor.type === NATIVE_ADVISOR ? outcomeText(outcome) : JSON.stringify(advisorResult(outcome, advisor.name));
      return resultOf(id, said, outcome.status === "error" || undefined);
    });
  }

  /** A consultation that the client asked for and the executor didn't make. */
  async #force(advisor: Advisor, transcript: readonly Message[], show: Sink): Promise<Message[]> {
    const question = advisor.forwards ? undefined : textOf(latestRequest(transcript), "\n\n");
    const [outcome] = await this.#holdInView(
      [this.#admit({ id: mintCallId(), advisor, trigger: "forced", question })],
      transcript,
      show,
    );
    return [note("forced", outcome?.status === "ok" ? outcome.advice : undefined)];
  }

  async #check(trigger: Trigger, transcript: readonly Message[]): Promise<Review> {
    const { advisor } = this.#setup.checks as { advisor: Advisor };
    const outcome = await this.#hold({ id: "", advisor, trigger }, transcript);
    const advice =
      outcome.status === "ok" && (trigger === "stuck" || !approves(outcome.advice)) ? outcome.advice : undefined;
    return { message: note(trigger, advice), again: advice !== undefined };
  }

  /** Holds consultations together. A client that declared their advisor sees each start, and then each result. */
  async #holdInView(sessions: readonly Session[], transcript: readonly Message[], show: Sink): Promise<Outcome[]> {
    const seen = ({ id, advisor: { type, name } }: Session) => (type ? [{ id, type, name }] : []);
    await show(
      sessions
        .filter((session) => !session.announced)
        .flatMap(seen)
        .flatMap((part) => eventsOf({ kind: "consult", ...part })),
    );
    const outcomes = await Promise.all(sessions.map((session) => this.#hold(session, transcript, show)));
    const advice = sessions.flatMap((session, index) =>
      seen(session).map((part) => ({ ...part, outcome: outcomes[index] as Outcome })),
    );
    await show(advice.flatMap((part) => eventsOf({ kind: "advice", ...part })));
    return outcomes;
  }

  async #hold(session: Session, transcript: readonly Message[], show?: Sink): Promise<Outcome> {
    const { id, advisor, trigger, question } = session;
    const { shared, tools, streams, defaultModel, find } = this.#setup;
    const began = Date.now();
    const model = advisor.model ?? session.model ?? defaultModel;
    const [first, ...others] = [model, ...advisor.fallbacks].flatMap((name) => find(name) ?? []);
    const onText: Sink | undefined =
      show && streams && advisor.streams && advisor.type
        ? (events) =>
            show(
              events.map((event) => ({
                type: "advising",
                id,
                name: advisor.name,
                text: event.type === "delta" ? event.text : "",
              })),
            )
        : undefined;
    const consulted: Consulted =
      first && !session.refusal
        ? await consult(
            advisor,
            [first, ...others] satisfies Targets,
            { trigger, question, tools, transcript },
            shared,
            onText,
          )
        : {
            outcome: session.refusal ?? failure("model_not_found"),
            model: first?.id ?? model.slice(0, 256),
            dispatched: false,
          };
    const { outcome, ...facts } = consulted;
    const ok = outcome.status === "ok" ? outcome : undefined;
    const failed = outcome.status === "error" ? outcome : undefined;
    const judged = ok && trigger !== "executor" && trigger !== "forced";
    shared.tally.consultations.push({
      name: advisor.name,
      trigger,
      status: ok ? "ok" : "error",
      verdict: judged ? (approves(ok.advice) ? "approve" : "revise") : undefined,
      error: failed?.failure,
      ...facts,
      cause: facts.cause ?? failed?.message,
      fee_usd: (ok && shared.feeUsd) || undefined,
      latency_ms: Date.now() - began,
      question,
      advice: ok?.advice,
    });
    return outcome;
  }
}

const note = (trigger: Trigger, advice: string | undefined): Message => ({
  role: "user",
  parts: advice ? [text(adviceNote(trigger, advice))] : [],
  trigger,
});
