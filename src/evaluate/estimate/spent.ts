// What the logged work cost, with each call counted once.
import type { Message } from "../../core/transcript.ts";
import { isConsultation, NO_TOKENS, promptTokens, sumTokens, type Tokens, type Usage } from "../../core/usage.ts";
import type { Listing } from "../../models/prices.ts";
import type { Stretch, TimedCall } from "./stretches.ts";

/** `cost` is in nanodollars. `isAdvisor` is for an advisor that the agent's own provider ran. */
export type ModelSpend = {
  readonly model: string;
  readonly isAdvisor: boolean;
  turns: number;
  tokens: Tokens;
  cost: number | undefined;
};

/** A stretch's calls that are to be counted, by their reply. A reply with an empty list was counted before, or is too old. */
export type CountedCalls = ReadonlyMap<Message | undefined, readonly Usage[]>;

export class Spent {
  readonly sessions = new Set<string>();
  readonly byModel = new Map<string, ModelSpend>();
  /** Some calls were served at a speed that no price list holds. */
  isRough = false;
  /** The output of each call that has been counted, or Infinity for one that is too old to count. */
  readonly #outputs = new Map<string, number>();
  readonly #listingOf: (model: string) => Listing;
  readonly #since?: number;

  constructor(listingOf: (model: string) => Listing, since: number | undefined) {
    this.#listingOf = listingOf;
    this.#since = since;
  }

  add({ session, calls }: Stretch): CountedCalls {
    const counted = new Map(
      [...calls].map(([reply, each]) => [reply, [...each.values()].flatMap((call) => this.#count(call) ?? [])]),
    );
    if ([...counted.values()].some((each) => each.length)) this.sessions.add(session);
    return counted;
  }

  #count({ id, model, usage, at = 0 }: TimedCall): Usage | undefined {
    // A copy that was kept through a compaction has its usage zeroed.
    if (!promptTokens(usage) && !usage.output) return undefined;
    if (this.#since !== undefined && at < this.#since) {
      // Codex gives the lines that it copies into a fork the time of the fork.
      this.#outputs.set(id, Infinity);
      return undefined;
    }
    const earlier = this.#outputs.get(id);
    if (earlier !== undefined && earlier >= usage.output) return undefined;
    this.#outputs.set(id, usage.output);
    if (earlier !== undefined) {
      // The first copy was made before the reply was over.
      const rest = { ...NO_TOKENS, output: usage.output - earlier };
      this.#enter(model, false, rest, 0);
      return rest;
    }
    this.isRough ||= usage.estimated === true;
    this.#enter(model, false, usage, 1);
    for (const pass of usage.iterations?.filter(isConsultation) ?? [])
      this.#enter(pass.model ?? "unknown", true, pass, 1);
    return usage;
  }

  #enter(model: string, isAdvisor: boolean, usage: Usage, turns: number): void {
    const key = `${isAdvisor} ${model}`;
    const spend = this.byModel.get(key) ?? { model, isAdvisor, turns: 0, tokens: NO_TOKENS, cost: 0 };
    const cost = this.#listingOf(model).costOf(usage);
    spend.turns += turns;
    spend.tokens = sumTokens([spend.tokens, usage]);
    spend.cost = cost === undefined || spend.cost === undefined ? undefined : spend.cost + cost;
    this.byModel.set(key, spend);
  }
}
