import { setTimeout as sleep } from "node:timers/promises";
import type { Reply, Sink } from "../core/events.ts";
import { asFault, type Fault } from "../core/fault.ts";
import type { ModelRequest } from "../core/request.ts";
import type { Usage } from "../core/usage.ts";
import { type Attempt, attempt } from "./attempt.ts";
import type { Target, Targets } from "./provider.ts";
import { ready } from "./ready.ts";
import { type Plan, recover } from "./recover.ts";

const MAX_TRIES = 3;
const FIRST_BACKOFF_MS = 200;
/** Asked to wait longer than this, we go to the fallbacks, or hand the wait to the client. */
const MAX_WAIT_MS = 20_000;
const COOL_DOWN_MS = 15_000;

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
  onAttempt(attempt: Attempt): void;
  /** Why a complete reply won't do, if it won't. */
  judge?(reply: Reply): Fault | undefined;
};

export type Answered = Reply & { readonly usage: Usage; readonly target: Target; readonly afresh?: boolean };

const isPassing = (fault: Fault) =>
  fault.code !== "refused" &&
  fault.code !== "empty_reply" &&
  fault.status !== 501 &&
  (fault.status >= 500 || [408, 409, 429].includes(fault.status));

/** Asks models, with retry and fallback, and remembers for a short while which ones are down. */
export class Models {
  readonly #downUntil = new Map<string, number>();

  /** Throws the first model's Fault if none answers, or the signal's reason once that is aborted. */
  async ask(targets: Targets, request: ModelRequest, asking: Asking): Promise<Answered> {
    let first: Fault | undefined;
    for (const target of this.healthyFirst(targets)) {
      try {
        return await this.#askOne({ request, target }, asking);
      } catch (error) {
        const fault = asFault(asking.signal.aborted ? asking.signal.reason : error);
        if (asking.signal.aborted || asking.listener.committed) throw fault;
        if (isPassing(fault)) this.#coolDown(target, fault);
        if (target === targets[0] || !first) first = fault;
      }
    }
    throw first;
  }

  async #askOne(first: Plan, { signal, listener, onDropped, onAttempt, judge }: Asking): Promise<Answered> {
    let plan = first;
    for (let tries = 1; ; tries += 1) {
      signal.throwIfAborted();
      const readied = ready(plan.request, plan.target);
      onDropped?.(readied.dropped);
      const tried = await attempt(readied, plan.target, signal, listener.listen());
      const fault = tried.fault ?? judge?.(tried.reply);
      onAttempt({ ...tried, fault });
      if (!tried.fault && !fault)
        return { ...tried.reply, usage: tried.usage, target: first.target, afresh: plan.afresh };
      if (!fault || tries === MAX_TRIES || listener.committed || signal.aborted) throw fault;
      const other = recover(plan, fault, plan.request.wire?.dialect !== readied.dialect);
      if (other) {
        plan = other;
        continue;
      }
      const wait = fault.retryAfterMs ?? FIRST_BACKOFF_MS * 2 ** (tries - 1) * (0.5 + Math.random());
      // A model that stayed silent until the idle limit has used up the client's patience already.
      if (!isPassing(fault) || wait > MAX_WAIT_MS || (fault.code === "timeout" && !fault.wire)) throw fault;
      await sleep(wait, undefined, { signal });
    }
  }

  /** A model that is cooling down is still tried, but last. */
  healthyFirst(targets: Targets): readonly Target[] {
    if (targets.length === 1) return targets;
    const isDown = ({ id, provider }: Target) =>
      [id, provider.name].some((key) => (this.#downUntil.get(key) ?? 0) > Date.now());
    return targets.toSorted((a, b) => Number(isDown(a)) - Number(isDown(b)));
  }

  #coolDown(target: Target, fault: Fault): void {
    for (const [key, until] of this.#downUntil) if (until < Date.now()) this.#downUntil.delete(key);
    this.#downUntil.set(
      fault.code === "upstream_unreachable" ? target.provider.name : target.id,
      Date.now() + COOL_DOWN_MS,
    );
  }
}
