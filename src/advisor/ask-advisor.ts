import type { Outcome } from "../core/advisors.ts";
import { estimatePrompt } from "../core/estimate.ts";
import type { Reply, Sink } from "../core/events.ts";
import { asFault, Fault, faultUnder } from "../core/fault.ts";
import type { ModelRequest } from "../core/request.ts";
import type { ToolSource } from "../core/server-tool.ts";
import { isCall, replyText } from "../core/transcript.ts";
import { NO_TOKENS } from "../core/usage.ts";
import type { ConsultationReservation } from "../ledger/budgets.ts";
import type { Tally } from "../ledger/tally.ts";
import { runLoop } from "../loop/loop.ts";
import { toNanos } from "../models/prices.ts";
import type { Attempt } from "../providers/attempt.ts";
import type { ModelClient } from "../providers/model-client.ts";
import type { Target, Targets } from "../providers/provider.ts";
import type { Advisor } from "./advisor.ts";
import { type AdvisorTools, advisorToolsFor } from "./advisor-tools.ts";
import { buildBrief, type ConsultationInput } from "./brief/build-brief.ts";
import { failure, failureOf } from "./failures.ts";
import { truncationMark } from "./prompts.ts";

/** What a turn's consultations share. */
export type ConsultationDeps = {
  readonly models: ModelClient;
  readonly tools: ToolSource;
  readonly tally: Tally;
  readonly signal: AbortSignal;
  readonly timeoutMs: number;
  readonly feeUsd: number;
  /** Tells this conversation's cached prompts from another's. */
  cacheKey(): string;
  /** Hears of every failure, since none is thrown. */
  report(error: unknown): void;
  /** Admits a consultation whose cost is estimated in nanodollars, where that is known. Undefined: no budget. */
  readonly reserve?: (estimate: number | undefined) => Promise<ConsultationReservation | undefined>;
};

type IdentifiedInput = ConsultationInput & { readonly id: string };

export type AskAdvisorResult = {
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

/** Gets advice as it is written. A returned promise holds the advisor back. */
export type TextSink = (text: string) => Promise<void> | undefined;

/** One consultation. Every failure is an outcome, the client's leaving included. */
export async function askAdvisor(
  advisor: Advisor,
  targets: Targets,
  input: IdentifiedInput,
  deps: ConsultationDeps,
  onText?: TextSink,
): Promise<AskAdvisorResult> {
  const deadline = new AbortController();
  const timer = setTimeout(
    () => deadline.abort(new Fault("timeout", "no advice came within timeouts.advisor_s")),
    deps.timeoutMs,
  );
  const signal = AbortSignal.any([deps.signal, deadline.signal]);
  try {
    return await new Consultation(advisor, input, { ...deps, signal }, onText).run(targets);
  } finally {
    clearTimeout(timer);
  }
}

class Consultation {
  readonly #advisor: Advisor;
  readonly #input: IdentifiedInput;
  readonly #deps: ConsultationDeps;
  readonly #onText?: TextSink;
  #reservation?: ConsultationReservation;
  #dispatched = false;
  #billed = false;
  #shortened = false;
  #streamed = false;
  #cost = 0;

  constructor(advisor: Advisor, input: IdentifiedInput, deps: ConsultationDeps, onText?: TextSink) {
    this.#advisor = advisor;
    this.#input = input;
    this.#deps = deps;
    this.#onText = onText;
  }

  /** Each model gets a brief that fits it, so fallbacks are tried here and not by `ModelClient`. */
  async run(targets: Targets): Promise<AskAdvisorResult> {
    const { signal, models, feeUsd, report } = this.#deps;
    let result: Pick<AskAdvisorResult, "outcome" | "model" | "cause"> | undefined;
    for (const target of models.healthyFirst(targets, (skipped) => this.#enter(skipped))) {
      try {
        result = { outcome: await this.#ask(target), model: target.id };
        break;
      } catch (error) {
        const fault = faultUnder(signal, error);
        report(fault);
        const failed = { outcome: failure(failureOf(fault)), model: target.id, cause: fault.message };
        if (!result || target === targets[0] || signal.aborted) result = failed;
        if (signal.aborted || this.#streamed) break;
      }
    }
    const fee = result?.outcome.status === "ok" ? toNanos(feeUsd) : 0;
    // If the store fails here, the estimate stays on the books, which errs on the side of the budget.
    await this.#reservation?.settle(this.#cost + fee, this.#billed).catch(report);
    return { ...(result as AskAdvisorResult), dispatched: this.#dispatched, shortened: this.#shortened || undefined };
  }

  async #ask(target: Target): Promise<Outcome> {
    const advisor = this.#advisor;
    const window = target.profile.context_window ?? target.listing.contextWindow() ?? DEFAULT_WINDOW;
    const cap = advisor.maxTokens ?? Math.min(target.profile.max_output ?? 8192, Math.floor(window / 4));
    const advisorTools = await advisorToolsFor(advisor, this.#deps.tools, (window - cap) / 4, this.#deps.signal);
    const fitting = (room: number) => this.#requestFor(target, room, cap, advisorTools);
    const request = fitting(window - cap - (advisorTools?.room ?? 0));
    if (!request) throw new Fault("context_overflow", `nothing useful fits in the context window of ${target.id}`);
    if (!(await this.#admitted(target, request))) return failure("budget_exceeded");
    try {
      return await this.#converse(target, request, advisorTools);
    } catch (error) {
      const tooLong = failureOf(asFault(error)) === "prompt_too_long";
      const shorter = tooLong && advisor.forwards && fitting(estimatePrompt(request) * SHRINK);
      if (!shorter) throw error;
      return this.#converse(target, shorter, advisorTools);
    }
  }

  #requestFor(target: Target, room: number, maxTokens: number, advisorTools?: AdvisorTools): ModelRequest | undefined {
    const { thinking, temperature, cache, tool } = this.#advisor;
    const brief = buildBrief(this.#advisor, this.#input, room, this.#advisor.maxTokens);
    if (!brief) return undefined;
    this.#shortened = brief.shortened;
    return {
      model: target.id,
      messages: brief.messages,
      tools: advisorTools?.tools ?? [],
      stream: this.#onText !== undefined,
      maxTokens,
      thinking,
      temperature,
      cacheKey: cache && `${this.#deps.cacheKey()}-${tool.name}`.slice(0, 64),
    };
  }

  async #admitted(target: Target, request: ModelRequest): Promise<boolean> {
    const { reserve, feeUsd } = this.#deps;
    if (!reserve || this.#reservation) return true;
    const estimate = target.listing.costOf({
      ...NO_TOKENS,
      input: estimatePrompt(request),
      output: request.maxTokens ?? 0,
    });
    this.#reservation = await reserve(estimate === undefined ? undefined : estimate + toNanos(feeUsd));
    return this.#reservation !== undefined;
  }

  async #converse(target: Target, request: ModelRequest, advisorTools: AdvisorTools | undefined): Promise<Outcome> {
    const { models, signal } = this.#deps;
    const streamed = () => this.#streamed;
    const { last, stop } = await runLoop({
      request,
      hooks: advisorTools ? [{ tools: advisorTools }] : [],
      maxRounds: this.#advisor.maxToolCalls + 1,
      lastTextOnly: true,
      sink: this.#textSink(),
      ask: (round, listener) =>
        models.ask([target], round, {
          signal,
          unmasked: !this.#advisor.redacts,
          listener: {
            listen: () => listener.listen(),
            // Of all that the advisor writes, only streamed advice reaches the client.
            get committed() {
              return streamed();
            },
          },
          judge: (reply) => judge(reply, advisorTools !== undefined && round.toolChoice?.mode !== "none"),
          onAttempt: (attempt) => {
            this.#dispatched = true;
            this.#enter(attempt);
            this.#billed ||= attempt.usage !== undefined;
          },
        }),
    });
    const cut = stop === "length";
    const advice = replyText(last.parts).trim() + (cut ? truncationMark(request.maxTokens) : "");
    return {
      status: "ok",
      model: target.name,
      advice,
      stop: this.#advisor.maxTokens ? (cut ? "length" : "end") : undefined,
    };
  }

  #enter(attempt: Attempt): void {
    this.#cost += this.#deps.tally.add("advisor_message", attempt, { consultation: this.#input.id });
  }

  /** Passes on the text, and never the thinking. */
  #textSink(): Sink {
    let inText = false;
    return (events) => {
      let text = "";
      for (const event of events) {
        if (event.type === "open") inText = event.part.kind === "text" && !event.part.refusal;
        if (event.type === "delta" && inText) text += event.text;
      }
      if (!text || !this.#onText) return undefined;
      this.#streamed = true;
      return this.#onText(text);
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
