// What a caller may use, and whether a turn may begin.
import type { ResolvedAdvisors } from "../advisor/resolve-advisors.ts";
import { estimatePrompt } from "../core/estimate.ts";
import { Fault, invalid } from "../core/fault.ts";
import { MAX_VALUES, objectOf, sizeOf } from "../core/json.ts";
import type { ModelRequest } from "../core/request.ts";
import { isCall } from "../core/transcript.ts";
import { NO_TOKENS } from "../core/usage.ts";
import { DEARER_TIERS } from "../dialects/usage.ts";
import type { Caller } from "../keys/caller.ts";
import type { KeyReservation } from "../keys/reservations.ts";
import { isPriced, toNanos } from "../models/prices.ts";
import type { Target, Targets } from "../providers/provider.ts";
import type { Engine } from "./engine.ts";

/** Assumed where neither the request nor the model's profile caps the output. */
const USUAL_OUTPUT = 4096;
/** Assumed for an advisor whose uses have no cap. */
const USUAL_USES = 3;
/** With these fields, in a request or in one of its hosted tools, a provider uses other models by itself. */
const NAME_MODELS = ["model", "models", "fallbacks"];
/** With these fields a request chooses a tier. The dearer tiers have no price in the ledger. */
const NAME_TIERS = ["service_tier", "speed"];

/** Whether a key may name a model: it is on the key's list and, under a budget, has a price. */
export function allows(engine: Engine, { lists, budget }: Caller, model: string): boolean {
  if (!lists && !budget) return true;
  const target = engine.targetOf(model);
  const listed = !lists || lists(model) || (target !== undefined && !engine.routes.has(model) && lists(target.id));
  return listed && !(budget && target && !isPriced(target));
}

export function forbidden(engine: Engine, caller: Caller, model: string): Fault {
  const unpriced = allows(engine, { ...caller, budget: undefined }, model);
  const why = unpriced
    ? ", because it has a budget and the model has no price. The operator can set one under models"
    : "";
  return new Fault("forbidden", `This key may not use the model ${JSON.stringify(model.slice(0, 256))}${why}.`);
}

/** Throws a Fault for a request that is over a limit, or outside what its key may use. */
export function checkRequest(engine: Engine, caller: Caller, request: ModelRequest): void {
  const { limits } = engine.config;
  const { model, tools } = request;
  if (!allows(engine, caller, model)) throw forbidden(engine, caller, model);
  if (tools.length > limits.tools) throw invalid("tools", `at most ${limits.tools} tools are allowed (limits.tools)`);
  if (valuesInArguments(request) > MAX_VALUES)
    throw new Fault(
      "invalid_request",
      `The arguments of the request's tool calls have more than ${MAX_VALUES} JSON values in all.`,
    );
  const field = (caller.lists || caller.budget) && fieldNamingModels(request);
  if (field)
    throw new Fault(
      "forbidden",
      `${field}: a key with a model list or a budget can't have the provider use further models.`,
    );
  const tier = caller.budget && NAME_TIERS.find((name) => DEARER_TIERS.includes(request.wire?.json[name]));
  if (tier)
    throw new Fault("forbidden", `${tier}: a key with a budget can't use this tier, because its price is unknown.`);
}

/** Arguments can come as JSON inside strings, which the limit on the body doesn't see. */
function valuesInArguments({ messages }: ModelRequest): number {
  let values = 0;
  for (const { parts } of messages) for (const part of parts) if (isCall(part)) values += sizeOf(part.arguments).values;
  return values;
}

function fieldNamingModels({ droppableFields = [], tools }: ModelRequest): string | undefined {
  const hosted = tools.flatMap(({ kind, wire }) => (kind === "hosted" && wire ? [wire.json] : []));
  const namesModels = (json: unknown) => NAME_MODELS.some((field) => objectOf(json)[field] != null);
  if (hosted.some((tool) => namesModels(tool) || namesModels(tool.parameters))) return "tools";
  return droppableFields.find((field) => NAME_MODELS.includes(field));
}

/** Reserves the turn's likely cost if its key has a budget. Throws a Fault if a model has no price, or it is spent. */
export function admit(
  engine: Engine,
  caller: Caller,
  executors: Targets,
  resolved: ResolvedAdvisors,
): Promise<KeyReservation> | undefined {
  const { owner, budget } = caller;
  if (!budget) return undefined;
  // No reservation needs to be larger than the budget, and an absurd cap must not overflow the sum.
  const amount = Math.min(estimate(engine, caller, executors, resolved), budget.nanos);
  return engine.reservations.reserve(owner, budget, amount);
}

/** The prompt and the output cap of every round and consultation, at the dearest of the models that may answer. */
function estimate(engine: Engine, caller: Caller, executors: Targets, { request, advisors }: ResolvedAdvisors): number {
  const input = estimatePrompt(request);
  const choices = Math.max(Math.ceil(Number(request.wire?.json.n)) || 1, 1);
  const costAt = ({ id, listing, profile }: Target, cap = profile.max_output ?? USUAL_OUTPUT) => {
    const cost = listing.costOf({ ...NO_TOKENS, input, output: Math.min(cap * choices, Number.MAX_SAFE_INTEGER) });
    if (cost === undefined) throw forbidden(engine, { ...caller, lists: undefined }, id);
    return cost;
  };
  const dearest = (targets: readonly Target[], cap?: number) =>
    Math.max(0, ...targets.map((target) => costAt(target, cap)));

  const round = dearest(executors, request.maxTokens);
  const fee = toNanos(engine.config.advisor.fee_usd);
  const checkpoints = Object.values(engine.routes.get(request.model)?.checkpoints ?? {}).filter(Boolean).length;
  const consulting = advisors.map(({ model = executors[0].id, fallbacks, maxUses, maxTokens }, index) => {
    const targets = [model, ...fallbacks].flatMap((name) => engine.targetOf(name) ?? []);
    const uses = (Number.isFinite(maxUses) ? maxUses : USUAL_USES) + (index === 0 ? checkpoints : 0);
    return uses * (dearest(targets, maxTokens) + fee + round);
  });
  return consulting.reduce((sum, cost) => sum + cost, round);
}
