import type { Outcome } from "../../core/advisors.ts";
import { estimatePrompt } from "../../core/estimate.ts";
import type { Reply, Sink } from "../../core/events.ts";
import { asFault, Fault, faultUnder } from "../../core/fault.ts";
import type { ModelRequest } from "../../core/request.ts";
import type { ToolSource } from "../../core/server-tool.ts";
import { isCall, type Part, replyText } from "../../core/transcript.ts";
import type { BudgetReservation } from "../../ledger/budget/budgets.ts";
import type { PlannedCall, RouteBudget } from "../../ledger/budget/route-budget.ts";
import type { Tally } from "../../ledger/tally.ts";
import { runLoop } from "../../loop/loop.ts";
import { toNanos } from "../../models/prices.ts";
import type { Attempt } from "../../providers/attempt.ts";
import type { ModelClient } from "../../providers/model-client.ts";
import type { Target, Targets } from "../../providers/provider.ts";
import { keepSecrets } from "../../redact/redactor.ts";
import type { Advisor } from "../advisor.ts";
import type { ConsultationInput } from "../brief/build-brief.ts";
import { truncationMark } from "../prompts.ts";
import {
  type AdvisorRequest,
  type AdvisorRequestOptions,
  advisorRequest,
  NoAdvice,
  retryOf,
} from "./advisor-request.ts";
import { serverLookups } from "./advisor-tools.ts";
import { failure, failureOf } from "./failures.ts";
import { lookupsHook } from "./lookups-hook.ts";
import { withoutThinking } from "./verdict.ts";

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
  /** Undefined if the route sets no limit. */
  readonly budget?: RouteBudget;
  /** Called when the budget has let a model be asked, and again for each fallback. */
  onAdmitted?(): Promise<void>;
};

type IdentifiedInput = ConsultationInput & { readonly id: string };

export type AskAdvisorResult = {
  readonly outcome: Outcome;
  readonly model: string;
  readonly dispatched: boolean;
  readonly shortened?: boolean;
  readonly cause?: string;
};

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
  #reservation?: BudgetReservation;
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
    await this.#settle(fee);
    return { ...(result as AskAdvisorResult), dispatched: this.#dispatched, shortened: this.#shortened || undefined };
  }

  async #ask(target: Target): Promise<Outcome> {
    const [advisor, input] = [this.#advisor, this.#input];
    const { tools, signal, models } = this.#deps;
    const redact = advisor.redacts ? models.redact : keepSecrets;
    const lookups = await serverLookups(advisor, tools, signal);
    let options: AdvisorRequestOptions | undefined = { advisor, target, input, redact, lookups };
    let asking = advisorRequest(options);
    if (!asking) throw new Fault("context_overflow", `nothing useful fits in the context window of ${target.id}`);
    if (!(await this.#admitted(target, asking.request))) return failure("budget_exceeded");
    await this.#deps.onAdmitted?.();
    for (;;) {
      this.#shortened = asking.shortened;
      try {
        return await this.#converse(target, asking);
      } catch (error) {
        options = this.#streamed ? undefined : retryOf(options, asking.request, asFault(error));
        asking = options && advisorRequest(options);
        if (!options || !asking) throw error;
      }
    }
  }

  async #admitted(target: Target, request: ModelRequest): Promise<boolean> {
    const { budget } = this.#deps;
    if (!budget || this.#reservation) return true;
    this.#reservation = await budget.reserve(this.#plannedCall(target, request, estimatePrompt(request)));
    return this.#reservation !== undefined;
  }

  /** Whether there is room for a round after a lookup. If not, one still follows, or what was paid would give no advice. */
  async #affordsRound(target: Target, request: ModelRequest, promptTokens: number): Promise<boolean> {
    const { budget } = this.#deps;
    if (!budget) return true;
    await this.#settle();
    const admitted = await budget.reserve({ ...this.#plannedCall(target, request, promptTokens), continues: true });
    this.#reservation = admitted ?? (await budget.overdraw());
    return admitted !== undefined;
  }

  #plannedCall({ listing }: Target, { maxTokens = 0 }: ModelRequest, promptTokens: number): PlannedCall {
    const purpose = this.#input.trigger === "done" ? "final_review" : "consultation";
    return { purpose, listing, promptTokens, outputCap: maxTokens, fee: toNanos(this.#deps.feeUsd) };
  }

  async #settle(fee = 0): Promise<void> {
    // If the store fails here, the estimate stays reserved, so the budget is not overspent.
    await this.#reservation?.settle(this.#cost + fee, this.#billed).catch(this.#deps.report);
    this.#reservation = undefined;
    this.#cost = 0;
  }

  async #converse(target: Target, { request, tools }: AdvisorRequest): Promise<Outcome> {
    const { models, signal, cacheKey } = this.#deps;
    const { cache, tool } = this.#advisor;
    const streamed = () => this.#streamed;
    const { last, stop } = await runLoop({
      request: {
        ...request,
        stream: this.#onText !== undefined,
        cacheKey: cache && `${cacheKey()}-${tool.name}`.slice(0, 64),
      },
      hooks: tools ? [lookupsHook(tools, (tokens) => this.#affordsRound(target, request, tokens))] : [],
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
          judge: (reply) => judge(reply, tools !== undefined && round.toolChoice?.mode !== "none"),
          onAttempt: (attempt) => {
            this.#dispatched = true;
            this.#enter(attempt);
            this.#billed ||= attempt.usage !== undefined;
          },
        }),
    });
    const cut = stop === "length";
    const advice = adviceIn(last.parts) + (cut ? truncationMark(request.maxTokens) : "");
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

const adviceIn = (parts: readonly Part[]) => withoutThinking(replyText(parts));

function judge({ stop, parts }: Reply, mayCall: boolean): Fault | undefined {
  if (stop === "refusal") return new Fault("refused", "the advisor refused");
  if (adviceIn(parts) || (mayCall && stop === "tools" && parts.some(isCall))) return undefined;
  return new NoAdvice(stop === "length");
}
