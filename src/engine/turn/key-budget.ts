// Holds a turn's calls to its key's budget.
import { modelsNamedBy } from "../../advisor/advisor.ts";
import type { ResolvedAdvisors } from "../../advisor/resolve/resolve-advisors.ts";
import { estimatePrompt } from "../../core/estimate.ts";
import { isAdvisor, type ModelRequest } from "../../core/request.ts";
import { NO_TOKENS } from "../../core/usage.ts";
import type { Caller } from "../../keys/caller.ts";
import { TurnSpend } from "../../keys/turn-spend.ts";
import type { Tally } from "../../ledger/tally.ts";
import { isPriced, toNanos } from "../../models/prices.ts";
import type { ModelClient } from "../../providers/model-client.ts";
import type { Target, Targets } from "../../providers/provider.ts";
import type { Engine } from "../engine.ts";
import { forbidden } from "./admission.ts";

/** Assumed for the output of a model of which nothing is known, when the request has no cap. */
const LONGEST_OUTPUT = 131_072;
/** Assumed for an advisor that its provider runs, when its uses have no cap. */
const USUAL_USES = 3;

export type KeyBudgetGuard = {
  readonly spend: TurnSpend;
  /** Every call made through this reserves its cost first. */
  readonly models: ModelClient;
  /** Throws a Fault if the turn may not begin: a model that it may use has no price, or the budget has no room. */
  admit(executors: Targets, resolved: ResolvedAdvisors): Promise<void>;
};

/** Undefined for a key without a budget. */
export function guardKeyBudget(
  engine: Engine,
  caller: Caller,
  tally: Tally,
  signal: AbortSignal,
): KeyBudgetGuard | undefined {
  const { owner, budget } = caller;
  if (!budget) return undefined;
  const spend = new TurnSpend(engine.reservations, { owner, budget, signal, cost: () => tally.cost });
  const fee = toNanos(engine.config.advisor.fee_usd);

  function checkPriced(target: Target): void {
    if (!isPriced(target)) throw forbidden(engine, { ...caller, listsModel: undefined }, target.id);
  }

  /** The most that a call can cost: its prompt at the dearer of its two prices, and its whole output cap. */
  function mostCost(target: Target, request: ModelRequest): number {
    const prompt = estimatePrompt(request);
    const choices = Math.max(Math.ceil(Number(request.wire?.json.n)) || 1, 1);
    const costOn = (model: Target, cap?: number | null) => {
      checkPriced(model);
      const longest = model.profile.max_output ?? model.profile.context_window ?? LONGEST_OUTPUT;
      const output = Math.min((cap ?? longest) * choices, Number.MAX_SAFE_INTEGER);
      const costs = [{ input: prompt }, { cacheWrite: prompt }].map(
        (read) => model.listing.costOf({ ...NO_TOKENS, ...read, output }) ?? 0,
      );
      return Math.max(...costs) + fee;
    };
    const round = costOn(target, request.maxTokens);
    // An advisor that is still among the tools is one that the provider runs, within this call.
    return request.tools.filter(isAdvisor).reduce((sum, { parameters }) => {
      const advisor = engine.targetOf(`${target.provider.name}/${parameters.model}`) ?? target;
      return sum + (parameters.max_uses ?? USUAL_USES) * (costOn(advisor, parameters.max_tokens) + round);
    }, round);
  }

  return {
    spend,
    models: engine.models.metered((target, request) => spend.reserve(mostCost(target, request))),
    admit(executors, { request, advisors }) {
      const named = modelsNamedBy(advisors);
      for (const target of [...executors, ...named.flatMap((name) => engine.targetOf(name) ?? [])]) checkPriced(target);
      return spend.admit(mostCost(executors[0], request));
    },
  };
}
