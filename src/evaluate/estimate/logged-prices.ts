// The price of a model, by the name that an agent's log has for it.
import type { Route } from "../../config/routes.ts";
import { isPriced, type Listing, listingOf } from "../../models/prices.ts";
import type { Catalog } from "../../providers/catalog.ts";

/** Those that the agents themselves can use. They price the logs, whether or not a route uses them. */
export const AGENTS_PROVIDERS = { anthropic: {}, openai: {}, bedrock: {}, vertex: {} };

/** How each cloud spells a model. The group is its maker's name for it. */
const CLOUD_IDS = {
  /** As in `us.anthropic.claude-sonnet-4-5-20250929-v1:0`, which an ARN may precede. */
  bedrock: /^(?:arn:[^/]+\/)?(?:[a-z-]+\.)?(?:anthropic|openai)\.(.+?)(?:-v\d+(?::\d+)?|-\d+:\d+)?(?:\[1m\])?$/,
  /** As in `claude-sonnet-4-5@20250929`. */
  vertex: /^(claude-[^@]+)@/,
};

/** The names that may have its price, best first. A price list may have a new model before it has a cloud's copy. */
function namesOf(model: string): string[] {
  for (const [cloud, spelling] of Object.entries(CLOUD_IDS)) {
    const [, makersName] = spelling.exec(model) ?? [];
    if (makersName) return [`${cloud}/${model}`, makersName];
  }
  // Under any provider, a model has the price that the config gives its bare name.
  return [model, `${model.startsWith("arn:") ? "bedrock" : "openai"}/${model}`];
}

/** A log of work through the gateway names a route. Any other has the provider's own name for a model. */
export function priceFinder(routes: ReadonlyMap<string, Route>, catalog: Catalog): (model: string) => Listing {
  const found = new Map<string, Listing>();
  return (model) => {
    if (!found.has(model)) {
      const targets = [routes.get(model)?.executors[0], ...namesOf(model).map((name) => catalog.find(name))];
      const known = targets.find((target) => target && isPriced(target));
      found.set(model, known?.listing ?? listingOf(model, undefined, undefined));
    }
    return found.get(model) as Listing;
  };
}
