import { setTimeout as sleep } from "node:timers/promises";
import type { Reply, Sink } from "../core/events.ts";
import { extend } from "../core/extend.ts";
import { asFault, type Fault, faultUnder } from "../core/fault.ts";
import type { ModelRequest } from "../core/request.ts";
import type { Usage } from "../core/usage.ts";
import { maskRequest } from "../redact/mask-request.ts";
import type { Redactor } from "../redact/redactor.ts";
import { type Attempt, attempt } from "./attempt.ts";
import { type PreparedRequest, prepareRequest } from "./prepare/prepare-request.ts";
import { unsupportedFields } from "./prepare/strip-unsupported.ts";
import type { SendOptions, Target, Targets } from "./provider.ts";
import { isOutage, MAX_TRIES, retryDelay } from "./retry/backoff.ts";
import { CoolDown } from "./retry/cool-down.ts";
import { Corrections } from "./retry/corrections.ts";
import { type AttemptPlan, recover } from "./retry/recover.ts";

/** Where a reply's events go. */
export type ReplyListener = {
  /** Starts an attempt, forgetting any earlier one. */
  listen(): Sink;
  /** Content has reached the client, so no other attempt can take its place. */
  readonly committed: boolean;
};

/** For a reply that nobody reads until it is whole. */
export const NO_LISTENER: ReplyListener = { listen: () => () => undefined, committed: false };

export type AskModelOptions = {
  readonly signal: AbortSignal;
  readonly listener: ReplyListener;
  readonly writer?: SendOptions["writer"];
  /** Credentials are masked unless this is set. It is for the executor, which has to work with them. */
  readonly unmasked?: boolean;
  /** Told, before each attempt, what the model can't take and won't be sent. */
  onDropped?(dropped: readonly string[]): void;
  /** Told of every try, and of every model that was skipped or could not be sent the request. */
  onAttempt(attempt: Attempt): void;
  /** Why a complete reply won't do, if it won't. */
  judge?(reply: Reply): Fault | undefined;
};

export type ModelReply = Reply & {
  readonly usage: Usage;
  readonly target: Target;
  readonly reasoningDropped?: boolean;
};

/** Lets a call to a model begin, or throws a Fault. The function that it gives is called when the call is over. */
export type Meter = (target: Target, request: ModelRequest) => Promise<() => void>;

/** Asks models, with retry and fallback. Every request to a model passes here, so here credentials are masked. */
export class ModelClient {
  readonly redact: Redactor;
  #coolDown = new CoolDown();
  #corrections = new Corrections();
  #meter?: Meter;

  constructor(redact: Redactor) {
    this.redact = redact;
  }

  /** A client that shares what this one learns, and passes each call through `meter` first. */
  metered(meter: Meter): ModelClient {
    const client = new ModelClient(this.redact);
    client.#coolDown = this.#coolDown;
    client.#corrections = this.#corrections;
    client.#meter = meter;
    return client;
  }

  /** Throws the first model's Fault if none answers, or the signal's reason once that is aborted. */
  async ask(targets: Targets, given: ModelRequest, options: AskModelOptions): Promise<ModelReply> {
    const { signal, listener, onAttempt } = options;
    const request = options.unmasked ? given : maskRequest(given, this.redact);
    let first: Fault | undefined;
    for (const target of this.healthyFirst(targets, onAttempt)) {
      const endMetering = this.#meter && (await this.#meter(target, request));
      try {
        const answered = await askOne({ request, target }, options, this.#corrections);
        this.#coolDown.end(target);
        return answered;
      } catch (error) {
        const fault = faultUnder(signal, error);
        if (isOutage(fault)) this.#coolDown.begin(target, fault);
        if (signal.aborted || listener.committed) throw fault;
        if (target === targets[0] || !first) first = fault;
      } finally {
        endMetering?.();
      }
    }
    throw first;
  }

  /** What a model takes, with what its rejections have taught us. */
  profileOf(target: Target, request: ModelRequest): Target["profile"] {
    return this.#corrections.plan(request, target).target.profile;
  }

  /** The models in the order to try them. One that is cooling down comes last, and `onSkipped` is told as it is passed. */
  healthyFirst(targets: Targets, onSkipped?: (skipped: Attempt) => void): Iterable<Target> {
    return targets.length === 1 ? targets : this.#healthyFirst(targets, onSkipped);
  }

  *#healthyFirst(targets: Targets, onSkipped?: (skipped: Attempt) => void): Generator<Target> {
    const cooling: Target[] = [];
    const unreported: Attempt[] = [];
    for (const target of targets) {
      const fault = this.#coolDown.reason(target);
      if (fault) {
        cooling.push(target);
        unreported.push(unsentAttempt(target, fault));
      } else {
        for (const skipped of unreported.splice(0)) onSkipped?.(skipped);
        yield target;
      }
    }
    yield* cooling;
  }
}

const unsentAttempt = (target: Target, fault: Fault): Attempt => ({ target, at: Date.now(), ms: 0, fault });

async function askOne(first: AttemptPlan, options: AskModelOptions, corrections: Corrections): Promise<ModelReply> {
  const { signal, listener, onAttempt, judge } = options;
  let plan = corrections.plan(first.request, first.target);
  for (let tries = 1; ; tries += 1) {
    signal.throwIfAborted();
    const prepared = prepare(plan, options);
    const tried = await attempt(prepared, plan.target, options, listener.listen());
    const fault = tried.fault ?? judge?.(tried.reply);
    onAttempt(fault ? { ...tried, fault } : tried);
    if (!tried.fault && !fault) {
      corrections.keep(plan, first.target);
      return extend(tried.reply, { usage: tried.usage, target: first.target, reasoningDropped: plan.reasoningDropped });
    }
    if (!fault || tries === MAX_TRIES || listener.committed || signal.aborted) throw fault;
    const other = recover(plan, fault, plan.request.wire?.dialect !== prepared.dialect.name);
    const delay = other ? 0 : retryDelay(fault, tries);
    if (delay === undefined) throw fault;
    plan = other ?? plan;
    await sleep(delay, undefined, { signal });
  }
}

function prepare({ request, target }: AttemptPlan, { onDropped, onAttempt }: AskModelOptions): PreparedRequest {
  try {
    const prepared = prepareRequest(request, target);
    onDropped?.([
      ...prepared.dropped,
      ...unsupportedFields(request, prepared.dialect.name, target.provider.strictness ?? {}),
    ]);
    return prepared;
  } catch (error) {
    onAttempt(unsentAttempt(target, asFault(error)));
    throw error;
  }
}
