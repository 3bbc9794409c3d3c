import { describeRoute } from "../config/describe-route.ts";
import { Fault } from "../core/fault.ts";
import type { Engine } from "../engine/engine.ts";
import { allows } from "../engine/turn/admission.ts";
import type { ClientRequest } from "./exchange.ts";

/** An entry in both vendors' shapes. A route's also has what is needed to put an agent on it. */
function entryFor({ routes, catalog }: Engine, id: string) {
  const route = routes.get(id);
  return {
    id,
    object: "model",
    type: "model",
    display_name: id,
    owned_by: "conferee",
    created: 0,
    created_at: "1970-01-01T00:00:00Z",
    route: route && describeRoute(route, catalog),
  };
}

export function listModels(engine: Engine, { caller }: ClientRequest) {
  const ids = [...engine.routes.keys(), ...engine.listedModels()];
  const data = [...new Set(ids)].filter((id) => allows(engine, caller, id)).map((id) => entryFor(engine, id));
  return { object: "list", data, has_more: false, first_id: data[0]?.id ?? null, last_id: data.at(-1)?.id ?? null };
}

/** Any name that the caller's requests could use, listed or not. Its provider is not asked whether it exists. */
export function showModel(engine: Engine, { caller, param: id = "" }: ClientRequest) {
  const isUsable = (engine.routes.has(id) || engine.catalog.find(id)) && allows(engine, caller, id);
  if (isUsable) return entryFor(engine, id);
  throw new Fault("model_not_found", `Unknown model ${JSON.stringify(id.slice(0, 256))}. GET /v1/models lists some.`);
}
