import { withoutShownParts } from "../../clients/display/display.ts";
import { ORDINARY_CLIENT } from "../../clients/identify.ts";
import { estimatePrompt } from "../../core/estimate.ts";
import type { Reply, Sink } from "../../core/events.ts";
import { asFault } from "../../core/fault.ts";
import type { ModelRequest } from "../../core/request.ts";
import { clientOf } from "../../dialects/index.ts";
import { Tally } from "../../ledger/tally.ts";
import { idKeeper } from "../../loop/call-ids.ts";
import { type LoopResult, runLoop } from "../../loop/loop.ts";
import { followUp } from "../../providers/follow-up.ts";
import { prepareRequest } from "../../providers/prepare/prepare-request.ts";
import type { Engine } from "../engine.ts";
import { hooksFor } from "../hooks/index.ts";
import { checkAdvisor, checkRequest } from "./admission.ts";
import { askExecutor } from "./ask-executor.ts";
import { clientUsage } from "./client-usage.ts";
import { guardKeyBudget, type KeyBudgetGuard } from "./key-budget.ts";
import { type PreparedTurn, prepareTurn, type TurnOptions, type TurnStart } from "./prepare-turn.ts";
import { beginRecord, delegatedConsultations } from "./turn-record.ts";

/** Stores something more with a turn. `memoryId` gives the id of its hidden rounds. */
export type StoreWithTurn = (reply: Reply, memoryId: () => string) => Promise<void> | undefined;

/** One answer to one client request. The constructor throws a Fault for a model that is unknown or not allowed. */
export class Turn {
  readonly at = Date.now();
  readonly tally: Tally;
  conversation?: string;
  readonly #start: TurnStart;
  readonly #keyBudget?: KeyBudgetGuard;

  constructor(engine: Engine, sent: ModelRequest, options: TurnOptions) {
    checkRequest(engine, options.caller, sent);
    if (options.advisor) checkAdvisor(engine, options.caller, options.advisor);
    this.tally = new Tally(engine.catalog);
    const { speaker = ORDINARY_CLIENT } = options;
    const [route, executors] = [engine.routes.get(sent.model), engine.executorsOf(sent.model)];
    this.#keyBudget = guardKeyBudget(engine, options.caller, this.tally, options.signal);
    const models = this.#keyBudget?.models ?? engine.models;
    this.#start = { engine, models, sent, options, speaker, route, executors, tally: this.tally, at: this.at };
  }

  /**
   * Sends the reply's events to `sink`, and resolves with the whole reply once it is in the ledger and whatever
   * `storeWithTurn` stores is committed. Throws a Fault, after recording that too.
   */
  async run(sink: Sink, storeWithTurn?: StoreWithTurn): Promise<Reply> {
    const { engine, options } = this.#start;
    try {
      await engine.ledger.catchUp();
      const turn = await this.#prepare();
      await this.#keyBudget?.admit(turn.executors, turn);
      const book = beginRecord(turn, this.#keyBudget?.spend);
      let result: LoopResult;
      try {
        result = await runRounds(turn, sink);
      } catch (error) {
        await book(error).catch((failure) => engine.report(failure));
        throw asFault(error);
      }
      const { reply, memory } = conclude(turn, result);
      await Promise.all([memory.saving, storeWithTurn?.(reply, memory.id), book()]);
      return reply;
    } finally {
      engine.live.end(options.id);
      await engine.budgetWarnings.check(options.caller);
    }
  }

  /** The size of the first round's prompt: the provider's count where it gives one, else an estimate. */
  async countTokens(): Promise<number> {
    const turn = await this.#prepare();
    const [executor] = turn.executors;
    const { request, dialect } = prepareRequest({ ...turn.request, stream: false }, executor);
    const sending = { request, dialect, profile: executor.profile, signal: turn.options.signal };
    return (await executor.provider.countTokens?.(sending).catch(() => undefined)) ?? estimatePrompt(request);
  }

  async #prepare(): Promise<PreparedTurn> {
    const turn = await prepareTurn(this.#start);
    this.conversation = turn.conversation;
    return turn;
  }
}

function runRounds(turn: PreparedTurn, sink: Sink): Promise<LoopResult> {
  const { engine, sent } = turn;
  return runLoop({
    request: turn.request,
    hooks: hooksFor(turn),
    maxRounds: engine.config.limits.rounds,
    lastTextOnly: sent.format !== undefined,
    sink,
    keepsId: turn.advising || turn.route ? undefined : idKeeper(sent),
    carryOver: followUp,
    ask: (round, listener, standIns) => askExecutor(turn, round, listener, standIns),
  });
}

/** Completes the tally and the reply, and begins to store the hidden rounds. */
function conclude(turn: PreparedTurn, { added, shown, last, stop }: LoopResult) {
  const { tally, recalled } = turn;
  if (!turn.advising) tally.addDelegated(delegatedConsultations(turn, shown));
  tally.stop = stop;
  const reply: Reply = {
    parts: shown,
    stop,
    stopSequence: last.stopSequence,
    wire: last.wire,
    usage: clientUsage(last.usage, tally, turn, clientOf(turn.sent)),
  };
  const output = { added, shown: withoutShownParts(shown) };
  return { reply, memory: recalled.remember(output, turn.tracked ? turn.conversation : undefined) };
}
