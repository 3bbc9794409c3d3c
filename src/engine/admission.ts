// What a caller may use, and whether a turn may begin.
import type { Convened } from "../advisor/convene.ts";
import { estimatePrompt } from "../core/estimate.ts";
import { Fault, invalid } from "../core/fault.ts";
import type { ModelRequest } from "../core/request.ts";
import { NO_TOKENS } from "../core/usage.ts";
import { type Hold, reserve } from "../keys/allowances.ts";
import type { Caller } from "../keys/caller.ts";
import type { Target, Targets } from "../providers/provider.ts";
import type { Gateway } from "./gateway.ts";

/** Assumed where neither the request nor the model's profile caps the output. */
const USUAL_OUTPUT = 4096;
/** A reservation covers at most this many consultations of each advisor. */
const USUAL_USES = 3;
/** With these fields a provider picks other models by itself. */
const PICKS_MODELS = ["fallbacks", "models"];

const isPriced = (target: Target) => target.listing.costOf(NO_TOKENS) !== undefined;

/** Whether a key may name a model: it is on the key's list and, under a budget, has a price. */
export function allows(gateway: Gateway, { lists, budget }: Caller, model: string): boolean {
  if (!lists && !budget) return true;
  const target = gateway.targetOf(model);
  const listed = !lists || lists(model) || (target !== undefined && !gateway.routes.has(model) && lists(target.id));
  return listed && !(budget && target && !isPriced(target));
}

export function forbidden(gateway: Gateway, caller: Caller, model: string): Fault {
  const unpriced = allows(gateway, { ...caller, budget: undefined }, model);
  const why = unpriced
    ? ", because it has a budget and the model has no price. The operator can set one under models"
    : "";
  return new Fault("forbidden", `This key may not use the model ${JSON.stringify(model.slice(0, 256))}${why}.`);
}

/** Throws a Fault for a request that is over a limit, or outside what its key may use. */
export function checkRequest(gateway: Gateway, caller: Caller, { model, tools, hints }: ModelRequest): void {
  const { limits } = gateway.config;
  if (!allows(gateway, caller, model)) throw forbidden(gateway, caller, model);
  if (tools.length > limits.tools) throw invalid("tools", `at most ${limits.tools} tools are allowed (limits.tools)`);
  const picking = (caller.lists || caller.budget) && hints?.find((field) => PICKS_MODELS.includes(field));
  if (picking)
    throw new Fault(
      "forbidden",
      `${picking}: a key with a model list or a budget can't leave the choice of model to the provider.`,
    );
}

/** Reserves the turn's likely cost, at the dearest of the models that may answer, if its key has a budget. */
export function admit(
  gateway: Gateway,
  caller: Caller,
  executors: Targets,
  { request, advisors }: Convened,
): Promise<Hold> | undefined {
  if (!caller.budget) return undefined;
  const input = estimatePrompt(request);
  const costOf = (targets: readonly Target[], cap: number | undefined) =>
    Math.max(
      0,
      ...targets.map((target) => {
        const cost = target.listing.costOf({
          ...NO_TOKENS,
          input,
          output: cap ?? target.profile.max_output ?? USUAL_OUTPUT,
        });
        if (cost === undefined) throw forbidden(gateway, { ...caller, lists: undefined }, target.id);
        return cost;
      }),
    );
  const round = costOf(executors, request.maxTokens);
  const consulting = advisors.map(({ model, fallbacks, maxUses, maxTokens }) => {
    const targets = [model ?? executors[0].id, ...fallbacks].flatMap((name) => gateway.targetOf(name) ?? []);
    return Math.min(maxUses, USUAL_USES) * (costOf(targets, maxTokens) + round);
  });
  const estimate = consulting.reduce((sum, cost) => sum + cost, round);
  // No reservation needs to be larger than the budget, and an absurd cap must not overflow the sum.
  return reserve(gateway.store, caller.owner, caller.budget, Math.min(estimate, caller.budget.nanos));
}
