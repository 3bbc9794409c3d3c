import { type ResolvedAdvisors, resolveAdvisors } from "../advisor/resolve-advisors.ts";
import type { Route } from "../config/routes.ts";
import { estimatePrompt } from "../core/estimate.ts";
import type { Reply, Sink } from "../core/events.ts";
import { extend } from "../core/extend.ts";
import { asFault } from "../core/fault.ts";
import { newId } from "../core/ids.ts";
import { isAdvisor, isFunction, type ModelRequest } from "../core/request.ts";
import { type Call, isCall, type Part } from "../core/transcript.ts";
import type { Caller } from "../keys/caller.ts";
import type { KeyReservation } from "../keys/reservations.ts";
import type { TurnRecord } from "../ledger/records.ts";
import type { Tally } from "../ledger/tally.ts";
import { runLoop } from "../loop/loop.ts";
import { prepareRequest } from "../providers/prepare/prepare-request.ts";
import type { Targets } from "../providers/provider.ts";
import { admit, allows, checkRequest } from "./admission.ts";
import { clientUsage } from "./client-usage.ts";
import { consultationDeps, newTally } from "./consultation-deps.ts";
import type { Engine } from "./engine.ts";

export type TurnOptions = {
  readonly id: string;
  readonly caller: Caller;
  readonly signal: AbortSignal;
  readonly conversation?: string;
  /** An agent's housekeeping, on which no advice is spent. */
  readonly side?: boolean;
  /** The W3C trace context of the request. */
  readonly traceparent?: string;
};

/** Stores something more with a turn. `memory` is the id of its hidden rounds. */
export type StoreWithTurn = (reply: Reply, memory: string) => Promise<void> | undefined;

/** One answer to one client request. The constructor throws a Fault for a model that is unknown or not allowed. */
export class Turn {
  readonly at = Date.now();
  readonly tally: Tally;
  conversation?: string;
  readonly #engine: Engine;
  readonly #request: ModelRequest;
  readonly #options: TurnOptions;
  readonly #route?: Route;
  readonly #executors: Targets;
  #reservation?: KeyReservation;

  constructor(engine: Engine, request: ModelRequest, options: TurnOptions) {
    checkRequest(engine, options.caller, request);
    this.#engine = engine;
    this.#request = request;
    this.#options = options;
    this.#route = engine.routes.get(request.model);
    this.#executors = engine.executorsOf(request.model);
    this.tally = newTally(engine);
  }

  /**
   * Sends the reply's events to `sink`, and resolves with the whole reply once it is in the ledger and whatever
   * `alongside` stores is committed. Throws a Fault, after recording that too.
   */
  async run(sink: Sink, storeWithTurn?: StoreWithTurn): Promise<Reply> {
    const { signal, caller } = this.#options;
    await this.#engine.ledger.catchUp();
    const { resolved, recalled, tracked } = await this.#prepare();
    this.#reservation = await admit(this.#engine, caller, this.#executors, resolved);
    const { tally } = this;
    const request = this.#request;
    const known = { restored: recalled.restored || undefined, restore_misses: recalled.misses || undefined };
    const { added, shown, last, stop } = await runLoop({
      request: resolved.request,
      hooks: resolved.hooks,
      maxRounds: this.#engine.config.limits.rounds,
      lastTextOnly: request.format !== undefined,
      sink,
      keepsId: resolved.hooks || this.#route ? undefined : idKeeper(request),
      ask: (round, listener) =>
        this.#engine.models.ask(this.#executors, round, {
          signal,
          listener,
          onDropped: (dropped) => {
            for (const what of dropped) tally.dropped.add(what);
          },
          onAttempt: (attempt) => tally.add("message", attempt),
        }),
    }).catch(async (error) => {
      await this.#record(resolved, known, error).catch((failure) => this.#engine.report(failure));
      throw asFault(error);
    });
    if (!resolved.hooks) this.#noteDelegated(shown, resolved);
    const reply = {
      parts: shown,
      stop,
      stopSequence: last.stopSequence,
      wire: last.wire,
      usage: clientUsage(last.usage, tally, resolved, request.wire?.dialect),
    };
    const memory = recalled.idFor(shown);
    await Promise.all([
      recalled.remember(memory, added, tracked ? this.conversation : undefined),
      storeWithTurn?.(reply, memory),
      this.#record(resolved, known),
    ]);
    return reply;
  }

  /** The size of the first round's prompt: the provider's count where it gives one, else an estimate. */
  async countTokens(): Promise<number> {
    const [executor] = this.#executors;
    const { resolved } = await this.#prepare();
    const { request, dialect } = prepareRequest({ ...resolved.request, stream: false }, executor);
    const sending = { request, dialect, profile: executor.profile, signal: this.#options.signal };
    return (await executor.provider.countTokens?.(sending).catch(() => undefined)) ?? estimatePrompt(request);
  }

  async #prepare() {
    const engine = this.#engine;
    const { config, memory } = engine;
    const { caller, signal, side = false } = this.#options;
    const route = this.#route;
    const sent = this.#request;
    const recalled = await memory.recall(caller.owner, sent.messages, this.#options.conversation);
    const tracked = route !== undefined || sent.tools.some(isAdvisor);
    this.conversation = this.#options.conversation ?? recalled.conversation ?? (tracked ? newId("conv") : undefined);
    const { conversation = "" } = this;
    // A client with tools will be back with their results, and only Messages lets it ask for caching itself.
    const cachePrompt = sent.cachePrompt ?? sent.tools.some(isFunction);
    const resolved = resolveAdvisors({
      request: extend(sent, { cachePrompt }),
      history: recalled.messages,
      executors: this.#executors,
      route,
      side,
      strict: config.advisor.strict,
      maxAdvisors: config.limits.advisors,
      maxRounds: config.limits.rounds,
      find: (model) => engine.targetOf(model),
      allows: (model) => allows(engine, caller, model),
      deps: consultationDeps(engine, { owner: caller.owner, conversation, route, signal, tally: this.tally }),
    });
    return { resolved, recalled, tracked };
  }

  /** Consultations that the provider ran are known only by their blocks. */
  #noteDelegated(shown: readonly Part[], { lead }: ResolvedAdvisors): void {
    for (const { outcome } of shown.filter((part) => part.kind === "advice")) {
      const error = outcome.status === "error" ? outcome.failure : undefined;
      this.tally.consultations.push({
        model: lead?.id ?? "",
        trigger: "executor",
        status: error ? "error" : "ok",
        error,
        dispatched: error !== "max_uses_exceeded",
        fee_usd: (!error && this.#engine.config.advisor.fee_usd) || undefined,
        advice: outcome.status === "ok" ? outcome.advice : undefined,
      });
    }
  }

  #record({ lead }: ResolvedAdvisors, known: Partial<TurnRecord>, error?: unknown): Promise<void> {
    const { id, caller, traceparent } = this.#options;
    const tallied = this.tally.close(error, lead);
    const turn: TurnRecord = {
      id,
      created_at: new Date(this.at).toISOString(),
      key: caller.owner || undefined,
      api: this.#request.wire?.dialect,
      model: this.#request.model,
      route: this.#route?.name,
      conversation: this.conversation,
      traceparent,
      latency_ms: Date.now() - this.at,
      ...tallied,
      executor: tallied.executor || this.#executors[0].id,
      ...known,
    };
    this.#engine.publish(turn);
    return this.#engine.ledger.book(turn, this.#reservation);
  }
}

/** Plain traffic within one dialect keeps its provider's call ids, unless clients would trip over them. */
function idKeeper({ wire, messages }: ModelRequest): (call: Call) => boolean {
  let used: Set<string> | undefined;
  return ({ id, wire: own }) => {
    used ??= new Set(messages.flatMap(({ parts }) => parts.filter(isCall).map((call) => call.id)));
    const keeps = own?.dialect === wire?.dialect && /^[\w-]{1,64}$/.test(id) && !used.has(id);
    used.add(id);
    return keeps;
  };
}
