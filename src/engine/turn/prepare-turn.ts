import { asksForAdvice } from "../../advisor/hooks/asked-advice.ts";
import { type ResolvedAdvisors, resolveAdvisors } from "../../advisor/resolve/resolve-advisors.ts";
import { withoutShown } from "../../clients/display/display.ts";
import type { Speaker } from "../../clients/identify.ts";
import type { Route } from "../../config/routes.ts";
import { extend } from "../../core/extend.ts";
import { newId } from "../../core/ids.ts";
import { isAdvisor, isFunction, type ModelRequest } from "../../core/request.ts";
import type { Message } from "../../core/transcript.ts";
import type { Caller } from "../../keys/caller.ts";
import type { RouteBudget } from "../../ledger/budget/route-budget.ts";
import type { TurnRecord } from "../../ledger/records.ts";
import type { Tally } from "../../ledger/tally.ts";
import type { RecallResult } from "../../memory/memory.ts";
import type { ModelClient } from "../../providers/model-client.ts";
import type { Targets } from "../../providers/provider.ts";
import { JsonWriter } from "../../reuse/json-writer.ts";
import type { ConversationCache } from "../conversation-caches.ts";
import type { Engine } from "../engine.ts";
import { allows } from "./admission.ts";
import { answeringRoute } from "./answering-route.ts";
import { consultationDeps } from "./consultation-deps.ts";

export type TurnOptions = {
  readonly id: string;
  readonly caller: Caller;
  readonly signal: AbortSignal;
  readonly conversation?: string;
  readonly cache?: ConversationCache;
  /** Sees the history with all that the store has added to it. It may throw a Fault to refuse the turn. */
  onRestored?(messages: readonly Message[]): void;
  readonly speaker?: Speaker;
  /** A model that advises with a route's defaults, in place of any route's advisors. */
  readonly advisor?: string;
  /** The model is not the executor of the work that it is shown, as a judge or a reviewer is, so it gets no credentials. */
  readonly masked?: boolean;
  /** Consults the first advisor before the executor starts, as `@advisor` in the prompt does. */
  readonly consult?: boolean;
  /** The turn is part of an evaluation, so the ledger keeps it out of its route's and its split's figures. */
  readonly evaluation?: boolean;
  /** The W3C trace context of the request. */
  readonly traceparent?: string;
};

/** What is known of a turn as soon as its request is read. */
export type TurnStart = {
  readonly engine: Engine;
  /** Every call that the turn makes goes through this, which holds it to its key's budget. */
  readonly models: ModelClient;
  /** The request as the client sent it. */
  readonly sent: ModelRequest;
  readonly options: TurnOptions;
  readonly speaker: Speaker;
  readonly route?: Route;
  readonly executors: Targets;
  readonly tally: Tally;
  readonly at: number;
};

/** All that a turn's hooks are made from. Its route and executors are those that answer, and not always those named. */
export type PreparedTurn = TurnStart &
  ResolvedAdvisors & {
    readonly recalled: RecallResult;
    readonly conversation?: string;
    /** Whether later requests must be able to find this turn's conversation. */
    readonly tracked: boolean;
    readonly split?: TurnRecord["split"];
    readonly budget?: RouteBudget;
    /** Set where a round is likely to repeat most of an earlier request. */
    readonly writer?: JsonWriter;
  };

const UNRECOGNISED =
  "No reply in this history is recognised, so its advice and budget start afresh. Name the conversation with x-conferee-conversation.";

/** Restores the hidden rounds, names the conversation and decides who advises. It asks no model. */
export async function prepareTurn(start: TurnStart): Promise<PreparedTurn> {
  const { engine, sent, options, speaker, route: named, tally } = start;
  const { config, memory } = engine;
  const { caller, signal } = options;
  const visible = speaker.agent || named?.show_advice ? withoutShown(sent.messages) : sent.messages;
  const seen = visible === sent.messages ? sent : extend(sent, { messages: visible });
  const tracked = Boolean(named || options.advisor) || sent.tools.some(isAdvisor);
  const recalled = await memory.recall(seen, {
    owner: caller.owner,
    route: named?.name,
    providers: start.executors.map(({ provider }) => provider.name),
    tracked,
    conversation: options.conversation,
    known: options.cache?.records,
  });
  options.onRestored?.(recalled.messages);
  const conversation = options.conversation ?? recalled.conversation ?? (tracked ? newId("conv") : undefined);
  const answering = await answeringRoute(start, conversation);
  const { route, executors } = answering;
  if (route?.budget && recalled.misses && !options.conversation && !recalled.conversation)
    tally.warnings.push(UNRECOGNISED);
  const advice = options.advisor
    ? { guidance: true, checks: [], ...route, advisors: [{ model: options.advisor }] }
    : route;
  // A client with tools will be back with their results, and only Messages lets it ask for caching itself.
  const cachePrompt = sent.cachePrompt ?? sent.tools.some(isFunction);
  const deps = consultationDeps(engine, {
    models: start.models,
    owner: caller.owner,
    conversation: conversation ?? "",
    route,
    signal,
    tally,
  });
  const resolved = resolveAdvisors({
    request: extend(seen, { cachePrompt }),
    history: recalled.messages,
    executors,
    route: advice,
    side: speaker.role === "side",
    asked: advice && speaker.role === "main" && (options.consult || asksForAdvice(visible)),
    streamsHidden: caller.isOperator,
    strict: config.advisor.strict,
    maxAdvisors: config.limits.advisors,
    maxRounds: config.limits.rounds,
    find: (model) => engine.targetOf(model),
    allows: (model) => allows(engine, caller, model) || isAdvisorOf(route, engine, model),
    deps,
  });
  const writer = options.cache?.writer ?? (resolved.advising && new JsonWriter());
  return { recalled, conversation, tracked, writer, budget: deps.budget, ...start, ...answering, ...resolved };
}

/** Whoever may use a route may also name one of its advisors, as Claude Code's --advisor does. */
function isAdvisorOf(route: Route | undefined, { catalog }: Engine, model: string): boolean {
  const target = catalog.find(model);
  return Boolean(target && route?.advisors.some((each) => each.model && catalog.find(each.model)?.id === target.id));
}
