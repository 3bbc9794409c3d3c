import { setTimeout as sleep } from "node:timers/promises";
import type { Reply, Sink } from "../core/events.ts";
import { extend } from "../core/extend.ts";
import { asFault, type Fault, faultUnder } from "../core/fault.ts";
import type { ModelRequest } from "../core/request.ts";
import type { Usage } from "../core/usage.ts";
import { type Attempt, attempt } from "./attempt.ts";
import { CoolDown } from "./cool-down.ts";
import { Corrections } from "./corrections.ts";
import type { Target, Targets } from "./provider.ts";
import { type Readied, ready } from "./ready.ts";
import { type Plan, recover } from "./recover.ts";
import { isOutage, MAX_TRIES, retryDelay } from "./retry.ts";
import { withheld } from "./withhold.ts";

/** Where a reply's events go. */
export type Listener = {
  /** Starts an attempt, forgetting any earlier one. */
  listen(): Sink;
  /** Content has reached the client, so no other attempt can take its place. */
  readonly committed: boolean;
};

export type Asking = {
  readonly signal: AbortSignal;
  readonly listener: Listener;
  /** Told, before each attempt, what the model can't take and won't be sent. */
  onDropped?(dropped: readonly string[]): void;
  /** Told of every try, and of every model that was skipped or could not be sent the request. */
  onAttempt(attempt: Attempt): void;
  /** Why a complete reply won't do, if it won't. */
  judge?(reply: Reply): Fault | undefined;
};

export type Answered = Reply & { readonly usage: Usage; readonly target: Target; readonly afresh?: boolean };

/** Asks models, with retry and fallback. */
export class Models {
  readonly #coolDown = new CoolDown();
  readonly #corrections = new Corrections();

  /** Throws the first model's Fault if none answers, or the signal's reason once that is aborted. */
  async ask(targets: Targets, request: ModelRequest, asking: Asking): Promise<Answered> {
    const { signal, listener, onAttempt } = asking;
    let first: Fault | undefined;
    for (const target of this.healthyFirst(targets, onAttempt)) {
      try {
        const answered = await askOne({ request, target }, asking, this.#corrections);
        this.#coolDown.end(target);
        return answered;
      } catch (error) {
        const fault = faultUnder(signal, error);
        if (isOutage(fault)) this.#coolDown.begin(target, fault);
        if (signal.aborted || listener.committed) throw fault;
        if (target === targets[0] || !first) first = fault;
      }
    }
    throw first;
  }

  /** The models in the order to try them. One that is cooling down comes last, and `onSkipped` is told as it is passed. */
  *healthyFirst(targets: Targets, onSkipped?: (skipped: Attempt) => void): Generator<Target> {
    const cooling: Target[] = [];
    const untold: Attempt[] = [];
    for (const target of targets) {
      const fault = this.#coolDown.reason(target);
      if (fault) {
        cooling.push(target);
        untold.push(unsent(target, fault));
      } else {
        for (const skipped of untold.splice(0)) onSkipped?.(skipped);
        yield target;
      }
    }
    yield* cooling;
  }
}

const unsent = (target: Target, fault: Fault): Attempt => ({ target, at: Date.now(), ms: 0, fault });

async function askOne(first: Plan, asking: Asking, corrections: Corrections): Promise<Answered> {
  const { signal, listener, onAttempt, judge } = asking;
  let plan = corrections.plan(first.request, first.target);
  for (let tries = 1; ; tries += 1) {
    signal.throwIfAborted();
    const readied = prepare(plan, asking);
    const tried = await attempt(readied, plan.target, signal, listener.listen());
    const fault = tried.fault ?? judge?.(tried.reply);
    onAttempt(fault ? { ...tried, fault } : tried);
    if (!tried.fault && !fault) {
      corrections.keep(plan, first.target);
      return extend(tried.reply, { usage: tried.usage, target: first.target, afresh: plan.afresh });
    }
    if (!fault || tries === MAX_TRIES || listener.committed || signal.aborted) throw fault;
    const other = recover(plan, fault, plan.request.wire?.dialect !== readied.dialect);
    const delay = other ? 0 : retryDelay(fault, tries);
    if (delay === undefined) throw fault;
    plan = other ?? plan;
    await sleep(delay, undefined, { signal });
  }
}

function prepare({ request, target }: Plan, { onDropped, onAttempt }: Asking): Readied {
  try {
    const readied = ready(request, target);
    onDropped?.([...readied.dropped, ...withheld(request, readied.dialect, target.provider.strictness ?? {})]);
    return readied;
  } catch (error) {
    onAttempt(unsent(target, asFault(error)));
    throw error;
  }
}
