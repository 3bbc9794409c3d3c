import { Fault } from "../core/fault.ts";
import type { Profile } from "../core/profile.ts";
import { PRESETS, presetNamed } from "../models/presets.ts";
import { listingOf } from "../models/prices.ts";
import { builtInProfile } from "../models/profiles.ts";
import { withExtraBody } from "./prepare/extra-body.ts";
import type { Provider, Target } from "./provider.ts";

/** Clients choose model names, so the cache of them needs a bound. */
const MAX_CACHED = 1000;
const LEGAL_NAME = /^[^\p{C}]{1,256}$/u;

export type CatalogOptions = {
  readonly providers: readonly Provider[];
  /** Overrides of the built-in profiles, by model name. */
  readonly models: Readonly<Record<string, Profile>>;
  readonly defaultProvider?: string;
  /** Route names, for error messages. */
  readonly routes: readonly string[];
};

/** Finds the provider and profile that a model's name stands for. */
export class Catalog {
  readonly providers: ReadonlyMap<string, Provider>;
  readonly #options: CatalogOptions;
  readonly #targets = new Map<string, Target>();

  constructor(options: CatalogOptions) {
    this.#options = options;
    this.providers = new Map(options.providers.map((provider) => [provider.name, provider]));
  }

  find(name: string): Target | undefined {
    const target = this.#targets.get(name) ?? this.#resolve(name);
    if (this.#targets.size >= MAX_CACHED) this.#targets.clear();
    if (target) this.#targets.set(name, target);
    return target;
  }

  /** Throws a `model_not_found` Fault that lists what is configured, and the `routes` that would have done too. */
  get(name: string, routes: readonly string[] = this.#options.routes): Target {
    const target = this.find(name);
    if (target) return target;
    const sentences = [
      `Unknown model ${JSON.stringify(name.slice(0, 256))}.`,
      !this.providers.has(providerWantedBy(name) ?? "") && howToTurnOn(name),
      `Write provider/model, with one of these providers: ${[...this.providers.keys()].join(", ")}.`,
      routes.length && `Or name a route: ${routes.join(", ")}.`,
    ];
    throw new Fault("model_not_found", sentences.filter(Boolean).join(" "), { param: "model" });
  }

  #resolve(name: string): Target | undefined {
    const { models, defaultProvider = "" } = this.#options;
    const slash = name.indexOf("/");
    const model = name.slice(slash + 1);
    const provider =
      slash >= 0
        ? this.providers.get(name.slice(0, slash))
        : (this.providers.get(claimantOf(name) ?? "") ?? this.providers.get(defaultProvider));
    if (!provider || !LEGAL_NAME.test(model)) return undefined;
    const id = `${provider.name}/${model}`;
    const profile = [provider.profile, models[model], models[id]].reduce<Profile>(layOver, builtInProfile(model));
    return { name, id, model, provider, profile, listing: listingOf(model, provider.prices, profile.price) };
  }
}

function layOver(under: Profile, over: Profile = {}): Profile {
  const extra_body = under.extra_body && withExtraBody(under.extra_body, over.extra_body);
  return { ...under, ...over, ...(extra_body && { extra_body }) };
}

/** The provider that a model's name asks for, whether or not it is on. */
export const providerWantedBy = (name: string): string | undefined =>
  name.includes("/") ? name.slice(0, name.indexOf("/")) : claimantOf(name);

/** A sentence on turning on the built-in provider that a model's name asks for, if it asks for one. */
export function howToTurnOn(name: string): string | undefined {
  const wanted = providerWantedBy(name);
  const preset = wanted && presetNamed(wanted);
  if (!preset) return undefined;
  return `Set ${[preset.variables[0], preset.needs].filter(Boolean).join(" and ")} to turn ${wanted} on.`;
}

const claimantOf = (name: string) => Object.keys(PRESETS).find((preset) => PRESETS[preset]?.claims?.test(name));
