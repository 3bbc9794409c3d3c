import { Fault, invalid } from "../../core/fault.ts";
import { MAX_VALUES, measureValue, objectOf } from "../../core/json.ts";
import type { ModelRequest } from "../../core/request.ts";
import { isCall, partsOf } from "../../core/transcript.ts";
import { DEARER_TIERS } from "../../dialects/usage.ts";
import type { Caller } from "../../keys/caller.ts";
import { isPriced } from "../../models/prices.ts";
import type { Engine } from "../engine.ts";

/** With these fields, in a request or in one of its hosted tools, a provider uses other models by itself. */
const NAME_MODELS = ["model", "models", "fallbacks"];
/** With these fields a request chooses a tier. The dearer tiers have no price in the ledger. */
const NAME_TIERS = ["service_tier", "speed"];

/** Whether a key may name a model: it is on the key's list and, under a budget, has a price. */
export function allows(engine: Engine, { listsModel, budget }: Caller, model: string): boolean {
  if (!listsModel && !budget) return true;
  const target = engine.targetOf(model);
  const listed =
    !listsModel || listsModel(model) || (target !== undefined && !engine.routes.has(model) && listsModel(target.id));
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
  if (hasTooManyValues(request))
    throw new Fault(
      "invalid_request",
      `The arguments of the request's tool calls have more than ${MAX_VALUES} JSON values in all.`,
    );
  const field = (caller.listsModel || caller.budget) && fieldNamingModels(request);
  if (field)
    throw new Fault(
      "forbidden",
      `${field}: a key with a model list or a budget can't have the provider use further models.`,
    );
  const tier = caller.budget && NAME_TIERS.find((name) => DEARER_TIERS.includes(request.wire?.json[name]));
  if (tier)
    throw new Fault("forbidden", `${tier}: a key with a budget can't use this tier, because its price is unknown.`);
}

/** Throws a Fault for an advisor that is unknown, or that the key may not use. */
export function checkAdvisor(engine: Engine, caller: Caller, model: string): void {
  if (!allows(engine, caller, model)) throw forbidden(engine, caller, model);
  engine.executorsOf(model);
}

/** Arguments can come as JSON inside strings, which the limit on the body doesn't see. */
function hasTooManyValues({ messages }: ModelRequest): boolean {
  const calls = partsOf(messages).filter(isCall);
  // No value is shorter than a character, so nearly every request passes unread.
  if (calls.reduce((sum, call) => sum + call.arguments.length, 0) <= MAX_VALUES) return false;
  return calls.reduce((sum, call) => sum + measureValue(call.arguments).values, 0) > MAX_VALUES;
}

function fieldNamingModels({ droppableFields = [], tools }: ModelRequest): string | undefined {
  const hosted = tools.flatMap(({ kind, wire }) => (kind === "hosted" && wire ? [wire.json] : []));
  const namesModels = (json: unknown) => NAME_MODELS.some((field) => objectOf(json)[field] != null);
  if (hosted.some((tool) => namesModels(tool) || namesModels(tool.parameters))) return "tools";
  return droppableFields.find((field) => NAME_MODELS.includes(field));
}
