import { describeRoute } from "../config/describe-route.ts";
import { allows } from "../engine/admission.ts";
import type { Engine } from "../engine/engine.ts";
import { DEMO_MODELS } from "../providers/demo.ts";
import type { ClientRequest } from "./exchange.ts";

/** One list in both vendors' shapes. A route's entry also has what is needed to put an agent on it. */
export function listModels(engine: Engine, { caller }: ClientRequest) {
  const { routes, catalog, config } = engine;
  const ids = [...routes.keys(), ...Object.keys(config.models).filter((model) => catalog.find(model)), ...DEMO_MODELS];
  const data = [...new Set(ids)]
    .filter((id) => allows(engine, caller, id))
    .map((id) => {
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
    });
  return { object: "list", data, has_more: false, first_id: data[0]?.id ?? null, last_id: data.at(-1)?.id ?? null };
}
