import type { AdviceFailure, Outcome } from "../core/advisors.ts";
import { estimatePrompt } from "../core/estimate.ts";
import type { Reply, Sink } from "../core/events.ts";
import { asFault, Fault, type FaultCode } from "../core/fault.ts";
import type { ModelRequest } from "../core/request.ts";
import type { ToolSource } from "../core/server-tool.ts";
import { isCall, replyText } from "../core/transcript.ts";
import { NO_TOKENS } from "../core/usage.ts";
import type { Reservation } from "../ledger/budgets.ts";
import type { Tally } from "../ledger/tally.ts";
import { runLoop } from "../loop/loop.ts";
import { toNanos } from "../models/prices.ts";
import type { Models } from "../providers/models.ts";
import type { Target, Targets } from "../providers/provider.ts";
import type { Advisor } from "./advisor.ts";
import { briefFor, type Matter } from "./brief.ts";
import { type Lookout, lookoutFor } from "./lookout.ts";
import { truncationMark } from "./prompts.ts";

/** What a turn's consultations share. */
export type Consulting = {
  readonly models: Models;
  readonly tools: ToolSource;
  readonly tally: Tally;
  readonly signal: AbortSignal;
  readonly timeoutMs: number;
  readonly feeUsd: number;
  /** Tells this conversation's cached prompts from another's. */
  cacheKey(): string;
  /** Admits a consultation whose cost is estimated in nanodollars, where that is known. Undefined: no budget. */
  readonly reserve?: (estimate: number | undefined) => Promise<Reservation | undefined>;
};

export type Consulted = {
  readonly outcome: Outcome;
  readonly model: string;
  readonly dispatched: boolean;
  readonly shortened?: boolean;
  readonly cause?: string;
};

/** Assumed for a model whose context window nobody has stated. */
const DEFAULT_WINDOW = 128_000;
/** After a provider says that the brief is too long, it is cut to this share. */
const SHRINK = 0.5;

const FAILURES: Partial<Record<FaultCode, AdviceFailure>> = {
  rate_limited: "too_many_requests",
  overloaded: "overloaded",
  context_overflow: "prompt_too_long",
  too_large: "prompt_too_long",
  timeout: "execution_time_exceeded",
  model_not_found: "model_not_found",
};

/** What the executor is told. Only a spent allowance tells it to stop asking. */
const MESSAGES: Record<AdviceFailure, string> = {
  invalid_request: "The call to the advisor was not valid.",
  max_uses_exceeded: "This advisor can't be asked again for now. Carry on without it.",
  budget_exceeded: "This conversation's budget for advice is spent. Carry on without it.",
  too_many_requests: "The advisor is rate limited at the moment. Carry on without this advice.",
  overloaded: "The advisor is overloaded at the moment. Carry on without this advice.",
  prompt_too_long: "This was too long for the advisor to read. Carry on without this advice.",
  execution_time_exceeded: "The advisor took too long this time. Carry on without this advice.",
  model_not_found: "The advisor's model was not found. Carry on without this advice.",
  unavailable: "The advisor gave no advice this time. Carry on without it.",
};

export const failure = (failure: AdviceFailure, message = MESSAGES[failure]): Outcome => ({
  status: "error",
  failure,
  message,
});

/** One consultation. Every failure is an outcome, the client's leaving included. `onText` gets advice as it is written. */
export async function consult(
  advisor: Advisor,
  targets: Targets,
  matter: Matter,
  shared: Consulting,
  onText?: Sink,
): Promise<Consulted> {
  const timeout = new AbortController();
  const leave = () => timeout.abort(shared.signal.reason);
  const timer = setTimeout(
    () => timeout.abort(new Fault("timeout", "no advice came within timeouts.advisor_s")),
    shared.timeoutMs,
  );
  if (shared.signal.aborted) leave();
  shared.signal.addEventListener("abort", leave);
  const session = new Session(advisor, matter, { ...shared, signal: timeout.signal }, onText);
  try {
    return await session.run(targets);
  } finally {
    clearTimeout(timer);
    shared.signal.removeEventListener("abort", leave);
  }
}

class Session {
  readonly #advisor: Advisor;
  readonly #matter: Matter;
  readonly #shared: Consulting;
  readonly #onText?: Sink;
  #reservation?: Reservation;
  #dispatched = false;
  #billed = false;
  #shortened = false;
  #streamed = false;
  #cost = 0;

  constructor(advisor: Advisor, matter: Matter, shared: Consulting, onText?: Sink) {
    this.#advisor = advisor;
    this.#matter = matter;
    this.#shared = shared;
    this.#onText = onText;
  }

  /** Each model gets a brief that fits it, so fallbacks are tried here and not by `Models`. */
  async run(targets: Targets): Promise<Consulted> {
    const { signal, models, feeUsd } = this.#shared;
    let result: Pick<Consulted, "outcome" | "model" | "cause"> | undefined;
    for (const target of models.healthyFirst(targets)) {
      try {
        result = { outcome: await this.#ask(target), model: target.id };
        break;
      } catch (error) {
        const fault = asFault(signal.aborted ? signal.reason : error);
        const failed = {
          outcome: failure(FAILURES[fault.code] ?? "unavailable"),
          model: target.id,
          cause: fault.message,
        };
        if (!result || target === targets[0] || signal.aborted) result = failed;
        if (signal.aborted || this.#streamed) break;
      }
    }
    const fee = result?.outcome.status === "ok" ? toNanos(feeUsd) : 0;
    // If the store fails here, the estimate stays on the books, which errs on the side of the budget.
    await this.#reservation?.settle(this.#cost + fee, this.#billed).catch(() => {});
    return { ...(result as Consulted), dispatched: this.#dispatched, shortened: this.#shortened || undefined };
  }

  async #ask(target: Target): Promise<Outcome> {
    const advisor = this.#advisor;
    const window = target.profile.context_window ?? target.listing.contextWindow() ?? DEFAULT_WINDOW;
    const cap = advisor.maxTokens ?? Math.min(target.profile.max_output ?? 8192, Math.floor(window / 4));
    const lookout = await lookoutFor(advisor, this.#shared.tools, (window - cap) / 4, this.#shared.signal);
    const request = this.#requestFor(target, window - cap - (lookout?.room ?? 0), cap, lookout);
    if (!(await this.#admitted(target, request))) return failure("budget_exceeded");
    try {
      return await this.#converse(target, request, lookout);
    } catch (error) {
      if (FAILURES[asFault(error).code] !== "prompt_too_long" || !advisor.forwards) throw error;
      return this.#converse(
        target,
        this.#requestFor(target, estimatePrompt(request) * SHRINK, cap, lookout, error),
        lookout,
      );
    }
  }

  #requestFor(
    target: Target,
    room: number,
    maxTokens: number,
    lookout: Lookout | undefined,
    otherwise?: unknown,
  ): ModelRequest {
    const { thinking, temperature, cache, tool } = this.#advisor;
    const brief = briefFor(this.#advisor, this.#matter, room, this.#advisor.maxTokens);
    if (!brief)
      throw otherwise ?? new Fault("context_overflow", `nothing useful fits in the context window of ${target.id}`);
    this.#shortened = brief.shortened;
    const cacheKey = cache && `${this.#shared.cacheKey()}-${tool.name}`.slice(0, 64);
    const stream = this.#onText !== undefined;
    return {
      model: target.id,
      messages: brief.messages,
      tools: lookout?.tools ?? [],
      stream,
      maxTokens,
      thinking,
      temperature,
      cacheKey,
    };
  }

  async #admitted(target: Target, request: ModelRequest): Promise<boolean> {
    const { reserve, feeUsd } = this.#shared;
    if (!reserve || this.#reservation) return true;
    const estimate = target.listing.costOf({
      ...NO_TOKENS,
      input: estimatePrompt(request),
      output: request.maxTokens ?? 0,
    });
    this.#reservation = await reserve(estimate === undefined ? undefined : estimate + toNanos(feeUsd));
    return this.#reservation !== undefined;
  }

  async #converse(target: Target, request: ModelRequest, lookout: Lookout | undefined): Promise<Outcome> {
    const { models, tally, signal } = this.#shared;
    this.#dispatched = true;
    const { shown, stop } = await runLoop({
      request,
      host: lookout,
      maxRounds: this.#advisor.maxToolCalls + 1,
      lastTextOnly: true,
      sink: this.#textSink(),
      ask: (round, listener) =>
        models.ask([target], round, {
          signal,
          // Unless the advice is being streamed, nothing has reached the client.
          listener: this.#onText ? listener : { listen: () => listener.listen(), committed: false },
          judge: (reply) => judge(reply, lookout !== undefined && round.toolChoice?.mode !== "none"),
          onAttempt: (attempt) => {
            this.#cost += tally.add("advisor_message", attempt);
            this.#billed ||= attempt.usage !== undefined;
          },
        }),
    });
    const cut = stop === "length";
    const advice = replyText(shown).trim() + (cut ? truncationMark(request.maxTokens) : "");
    return {
      status: "ok",
      model: target.name,
      advice,
      stop: this.#advisor.maxTokens ? (cut ? "length" : "end") : undefined,
    };
  }

  /** Passes on the text, and never the thinking. */
  #textSink(): Sink {
    let inText = false;
    return (events) => {
      const deltas = events.filter((event) => {
        if (event.type === "open") inText = event.part.kind === "text" && !event.part.refusal;
        return event.type === "delta" && inText;
      });
      if (!deltas.length || !this.#onText) return undefined;
      this.#streamed = true;
      return this.#onText(deltas);
    };
  }
}

function judge({ stop, parts }: Reply, mayCall: boolean): Fault | undefined {
  if (stop === "refusal") return new Fault("refused", "the advisor refused");
  if (replyText(parts).trim() || (mayCall && stop === "tools" && parts.some(isCall))) return undefined;
  const why =
    stop === "length"
      ? "spent its whole output cap on thinking; raise max_completion_tokens or lower reasoning.effort"
      : "gave an empty reply";
  return new Fault("empty_reply", `the advisor ${why}`);
}
