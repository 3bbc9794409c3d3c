import { collect, type Sink, type Stop } from "../core/events.ts";
import { extend } from "../core/extend.ts";
import type { ModelRequest } from "../core/request.ts";
import { type Call, isCall, isText, type Message, type Part, type ToolName } from "../core/transcript.ts";
import type { ModelReply, ReplyListener } from "../providers/model-client.ts";
import { issuerOf } from "../providers/provider.ts";
import { decideAfterRound, isComplete } from "./after-round.ts";
import type { ForcedCall, HookContext, LoopHook, StandIns } from "./hooks.ts";
import { type Handling, Round } from "./round.ts";
import { choiceFor, rejectsChoice } from "./tool-choice.ts";
import { withheldResult } from "./withheld.ts";

export type LoopOptions = {
  readonly request: ModelRequest;
  readonly hooks: readonly LoopHook[];
  readonly maxRounds: number;
  /** Shows only the last round's text. */
  readonly lastTextOnly?: boolean;
  readonly sink: Sink;
  /** `standIns` is set when a hook has chosen other models for this round. */
  ask(request: ModelRequest, listener: ReplyListener, standIns?: StandIns): Promise<ModelReply>;
  /** The request for the rounds after this reply, where the provider keeps state that they must name. */
  carryOver?(request: ModelRequest, reply: ModelReply): ModelRequest;
  /** Whether a call can keep the id that the provider gave it. */
  keepsId?(call: Call): boolean;
};

export type LoopResult = {
  /** What the transcript grew by. */
  readonly added: readonly Message[];
  /** What the client was shown. */
  readonly shown: readonly Part[];
  readonly last: ModelReply;
  readonly stop: Stop;
};

/** Asks the model, runs the server's tools and asks again, until there is an answer or a call for the client. */
export const runLoop = (options: LoopOptions): Promise<LoopResult> => new Loop(options).run();

type AnsweredRound = { readonly round: Round; readonly reply: ModelReply };

class Loop {
  readonly #options: LoopOptions;
  readonly #hooks: readonly LoopHook[];
  readonly #maxRounds: number;
  readonly #added: Message[] = [];
  readonly #shown: Part[] = [];
  #request: ModelRequest;
  #transcript: readonly Message[];
  #number = 1;

  constructor(options: LoopOptions) {
    this.#options = options;
    this.#hooks = options.hooks;
    this.#maxRounds = options.hooks.some((hook) => hook.tools || hook.review) ? options.maxRounds : 1;
    this.#request = options.request;
    this.#transcript = options.request.messages;
  }

  async run(): Promise<LoopResult> {
    for (const hook of this.#hooks) if (hook.beforeTurn) this.#add(...(await hook.beforeTurn(this.#context())));
    const forced = this.#hooks.find((hook) => hook.forcedCall)?.forcedCall;
    for (; ; this.#number += 1) {
      const answered = forced && this.#number === 1 ? await this.#askToCall(forced) : await this.#ask();
      const result = answered && (await this.#follow(answered));
      if (result) return result;
    }
  }

  async #ask(forced?: ForcedCall): Promise<AnsweredRound> {
    const { ask, carryOver, lastTextOnly, keepsId = () => false } = this.#options;
    const standIns = await this.#chooseModel();
    for (const hook of this.#hooks) if (hook.beforeRound) this.#add(...(await hook.beforeRound(this.#context())));
    const context = this.#context();
    const handle = (part: Part): Handling => {
      if (isCall(part) && this.#isServerTool(part)) return "hide";
      const waits = isCall(part)
        ? this.#hooks.some((hook) => hook.holdsCalls?.(context))
        : isText(part) && lastTextOnly && !context.isLastRound;
      return forced || waits ? "hold" : "show";
    };
    const round = new Round({ handle, keepsId, followsText: this.#shown.some(isText) }, this.#show);
    const toolChoice = forced ? ({ mode: "tool", name: forced.tool } as const) : this.#toolChoice();
    let request: ModelRequest = extend(this.#request, { messages: this.#transcript, toolChoice });
    for (const hook of this.#hooks) if (hook.amendRequest) request = await hook.amendRequest(request, standIns);
    try {
      const reply = await ask(request, round, standIns);
      this.#request = carryOver?.(this.#request, reply) ?? this.#request;
      return { round, reply };
    } catch (error) {
      if (round.committed || !this.#hooks.some((hook) => hook.retries?.(error))) throw error;
      return this.#ask(forced);
    }
  }

  /** Undefined if the model didn't make the call, in which case the hook has stood in for it. */
  async #askToCall(forced: ForcedCall): Promise<AnsweredRound | undefined> {
    const answered = await this.#ask(forced).catch((error) => {
      if (!rejectsChoice(error)) throw error;
    });
    if (answered && isComplete(answered.reply.stop) && answered.round.parts.filter(isCall).some(forced.metBy))
      return answered;
    this.#add(await forced.otherwise(this.#context()));
    return undefined;
  }

  /** Acts on a round. Undefined if another is to follow. */
  async #follow({ round, reply }: AnsweredRound): Promise<LoopResult | undefined> {
    const calls = round.parts.filter(isCall);
    const clientCalls = calls.filter((call) => !this.#isServerTool(call));
    const { runsServerCalls, next, stop } = decideAfterRound({
      stop: reply.stop,
      callsServer: calls.length > clientCalls.length,
      callsClient: clientCalls.length > 0,
      isLastRound: this.#isLastRound,
    });
    const parts = round.parts.filter((part) => runsServerCalls || !(isCall(part) && this.#isServerTool(part)));
    const issuer = issuerOf(reply.target);
    this.#add({ role: "assistant", parts, issuer, wire: reply.sealed, afresh: reply.reasoningDropped });
    for (const hook of this.#hooks) hook.afterRound?.(reply, parts);

    await round.release((part) => !isCall(part) && !(isText(part) && this.#options.lastTextOnly));
    if (runsServerCalls) await this.#runServerCalls(calls);
    if (next === "round") return undefined;
    const sentBack = next === "review" && (await this.#review(clientCalls));
    if (sentBack && !this.#isLastRound) return undefined;

    let last = reply;
    for (const hook of this.#hooks)
      if (hook.beforeEnd) last = await hook.beforeEnd(sentBack ? [] : clientCalls, last, this.#context());
    await round.release((part) => !(sentBack && isCall(part)));
    return { added: this.#added, shown: this.#shown, last, stop: sentBack ? "length" : stop };
  }

  async #chooseModel(): Promise<StandIns | undefined> {
    for (const hook of this.#hooks) {
      const choice = hook.chooseModel && (await hook.chooseModel(this.#context()));
      if (choice?.mark) this.#add(choice.mark);
      if (choice) return choice.standIns;
    }
    return undefined;
  }

  async #runServerCalls(calls: readonly Call[]): Promise<void> {
    const results: Part[] = [];
    for (const { tools } of this.#hooks) {
      const owned = calls.filter((call) => tools?.owns(call));
      if (tools && owned.length) results.push(...(await tools.run(owned, this.#context())));
    }
    this.#add({ role: "user", parts: results });
  }

  /** Whether a hook sent the round back. Its calls then get results that say so. */
  async #review(calls: readonly Call[]): Promise<boolean> {
    for (const hook of this.#hooks) {
      const review = await hook.review?.(calls, this.#context());
      if (review?.again && calls.length) this.#add({ role: "user", parts: calls.map(withheldResult) });
      if (review) this.#add(review.message);
      if (review?.again) return true;
    }
    return false;
  }

  #toolChoice() {
    if (!this.#hooks.some((hook) => hook.tools)) return this.#request.toolChoice;
    return choiceFor(this.#request, this.#isServerTool, { isFirst: this.#number === 1, isLast: this.#isLastRound });
  }

  get #isLastRound(): boolean {
    return this.#number >= this.#maxRounds;
  }

  readonly #isServerTool = (tool: ToolName): boolean => this.#hooks.some((hook) => hook.tools?.owns(tool));

  readonly #show: Sink = (events) => {
    collect(events, this.#shown);
    return this.#options.sink(events);
  };

  #add(...messages: Message[]): void {
    if (!messages.length) return;
    this.#added.push(...messages);
    this.#transcript = this.#transcript.concat(messages);
  }

  #context(): HookContext {
    const context: HookContext = {
      transcript: this.#transcript,
      shown: this.#shown,
      isLastRound: this.#isLastRound,
      show: this.#show,
      announce: async (notice) => {
        for (const hook of this.#hooks) await hook.hear?.(notice, context);
      },
    };
    return context;
  }
}
