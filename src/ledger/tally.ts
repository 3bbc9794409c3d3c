import type { Stop } from "../core/events.ts";
import { extend } from "../core/extend.ts";
import { asFault, type Fault } from "../core/fault.ts";
import type { Mend } from "../core/mends.ts";
import { type Iteration, isConsultation, type Usage } from "../core/usage.ts";
import { writeTokens } from "../dialects/usage.ts";
import { type Listing, toNanos, toUsd } from "../models/prices.ts";
import { usageWithoutAdvice } from "./baseline.ts";
import type { AttemptPurpose, Cause, ConsultationRecord, FailureRecord, TurnRecord } from "./records.ts";

type Model = { readonly name: string; readonly id: string; readonly listing: Listing };

/** Finds a model by its `provider/model` name. */
type Models = { find(id: string): Model | undefined };

/** What the tally needs of an attempt. */
export type TalliedAttempt = {
  readonly target: Model;
  readonly at: number;
  readonly ms: number;
  readonly usage?: Usage;
  readonly fault?: Fault;
  readonly mended?: readonly Mend[];
};

/** One billed pass, with its cost in nanodollars if that is known. */
export type Pass = {
  readonly iteration: Iteration;
  readonly usage: Usage;
  readonly model: string;
  readonly cost?: number;
  readonly attempt: TalliedAttempt;
  readonly purpose: AttemptPurpose;
};

const timesOf = ({ at, ms }: TalliedAttempt) => ({ started_at: new Date(at).toISOString(), latency_ms: ms });

const causeOf = ({ code, status, message }: Fault): Cause => ({ code, status, message });

/** Each once, since several rounds may note the same. */
const listed = <T>(notes: readonly T[]) => (notes.length ? [...new Set(notes)] : undefined);

/** What one turn has used so far. */
export class Tally {
  readonly passes: Pass[] = [];
  readonly consultations: ConsultationRecord[] = [];
  readonly mended: Mend[] = [];
  readonly dropped: string[] = [];
  readonly warnings: string[] = [];
  readonly #failures: FailureRecord[] = [];
  readonly #models: Models;
  /** Why the turn's reply ended, once it has. */
  stop?: Stop;
  #executor?: string;
  /** The first model that failed in the round that is under way. */
  #failing?: string;
  #fallbackFrom?: string;

  constructor(models: Models) {
    this.#models = models;
  }

  /** Returns what the attempt cost, as far as is known. */
  add(type: "message" | "advisor_message", attempt: TalliedAttempt, purpose: AttemptPurpose = {}): number {
    const { target, usage, fault } = attempt;
    if (fault) this.#failures.push({ type, model: target.id, ...purpose, ...causeOf(fault), ...timesOf(attempt) });
    if (type === "message") this.#noteRound(attempt);
    if (attempt.mended) this.mended.push(...attempt.mended);
    if (!usage) return 0;
    const own = extend(usage, { type, model: type === "message" ? undefined : target.name, wire: undefined });
    const iterations = (type === "message" && usage.iterations) || [own];
    const passes = iterations.map((iteration, index): Pass => {
      const model = iteration === own || !iteration.model ? target : this.#sibling(target, iteration.model);
      // A search is billed once, not once for each pass.
      const counted = iteration === own ? usage : { ...iteration, serverTools: index ? undefined : usage.serverTools };
      return {
        iteration,
        usage: counted,
        model: model?.id ?? String(iteration.model),
        cost: model?.listing.costOf(counted),
        attempt,
        purpose,
      };
    });
    // Consultations that run together are listed in the order in which they began.
    this.passes.splice(this.passes.findLastIndex((pass) => pass.attempt.at <= attempt.at) + 1, 0, ...passes);
    return passes.reduce((sum, pass) => sum + (pass.cost ?? 0), 0);
  }

  /** Another model of the same provider, for passes that the provider ran by itself. */
  #sibling({ id }: Model, model: string): Model | undefined {
    return this.#models.find(`${id.slice(0, id.indexOf("/"))}/${model}`);
  }

  /** Enters consultations that the provider ran. It bills one pass for each that gave advice, in the same order. */
  addDelegated(consultations: readonly ConsultationRecord[]): void {
    this.consultations.push(...consultations);
    const advised = consultations.filter(({ status }) => status === "ok");
    if (!advised.length) return;
    const billed = this.passes.filter(({ iteration, purpose }) => isConsultation(iteration) && !purpose.assist);
    if (billed.length !== advised.length) return;
    billed.forEach((pass, index) => {
      this.passes[this.passes.indexOf(pass)] = { ...pass, purpose: { consultation: advised[index]?.id } };
    });
  }

  #noteRound({ target, fault }: TalliedAttempt): void {
    this.#executor = target.id;
    if (!fault && this.#failing !== target.id) this.#fallbackFrom ??= this.#failing;
    this.#failing = fault && (this.#failing ?? target.id);
  }

  /** In nanodollars, fees included. */
  get cost(): number {
    const fees = this.consultations.reduce((sum, { fee_usd = 0 }) => sum + toNanos(fee_usd), 0);
    return this.passes.reduce((sum, pass) => sum + (pass.cost ?? 0), fees);
  }

  get costIsComplete(): boolean {
    return this.passes.every((pass) => pass.cost !== undefined && !pass.usage.estimated);
  }

  /** The part of a turn's record that the tally knows. `advisor` is the model to compare the executor's cost with. */
  close(error: unknown, advisor: Model | undefined) {
    const fault = error === undefined ? undefined : asFault(error);
    const alone = usageWithoutAdvice(this.passes.map(({ iteration, usage }) => ({ type: iteration.type, usage })));
    const onAdvisor =
      advisor && this.costIsComplete
        ? alone.map((usage) => advisor.listing.costOf(extend(usage, { costUsd: undefined })))
        : [undefined];
    return {
      executor: this.#executor ?? "",
      status: !fault ? "ok" : fault.code === "aborted" ? "aborted" : "error",
      error: fault && causeOf(fault),
      stop: fault ? undefined : this.stop,
      fallback_from: this.#fallbackFrom,
      cost_usd: toUsd(this.cost),
      cost_complete: this.costIsComplete,
      advisor_only_cost_usd: onAdvisor.includes(undefined)
        ? undefined
        : toUsd(onAdvisor.reduce((sum: number, cost = 0) => sum + cost, 0)),
      iterations: this.passes.map(({ iteration, usage, model, cost, attempt, purpose }) => ({
        type: iteration.type,
        model,
        ...purpose,
        ...writeTokens(iteration),
        cost_usd: cost === undefined ? null : toUsd(cost),
        ...timesOf(attempt),
        estimated: usage.estimated,
        error: attempt.fault?.code,
      })),
      consultations: [...this.consultations],
      failed_attempts: [...this.#failures],
      mended: listed(this.mended),
      dropped: listed(this.dropped),
      warnings: this.warnings.length ? this.warnings : undefined,
    } satisfies Partial<TurnRecord>;
  }
}
