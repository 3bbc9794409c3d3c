import type { Route } from "../../config/routes.ts";
import { promptTokens, type Usage } from "../../core/usage.ts";
import { limitsAnything, RouteBudget } from "../../ledger/budget/route-budget.ts";
import { isPriced } from "../../models/prices.ts";
import type { Target } from "../../providers/provider.ts";
import { MemoryBudgetCounts } from "./budget-counts.ts";

/** What one route would have cost so far, in nanodollars. */
export class RouteBill {
  cost = 0;
  /** The part of `cost` that went to the advisor's model. Undefined if its price is unknown. */
  advisorCost: number | undefined = 0;
  consultations = 0;
  /** Consultations that the budget would have refused. */
  refused = 0;
  /** Calls with a prompt that the route's model has no room for. */
  oversized = 0;
  isComplete = true;
  readonly #counts = new MemoryBudgetCounts();

  budgetFor({ budget: settings, reviewer }: Route, conversation: string): RouteBudget | undefined {
    return limitsAnything(settings)
      ? new RouteBudget(this.#counts, { owner: "", conversation, settings, reviewer })
      : undefined;
  }

  /** Returns what it cost. */
  addCall({ listing, profile }: Target, usage: Usage): number {
    const cost = listing.costOf(usage);
    if (cost === undefined) this.isComplete = false;
    if (promptTokens(usage) > (profile.context_window ?? listing.contextWindow() ?? Infinity)) this.oversized += 1;
    this.cost += cost ?? 0;
    return cost ?? 0;
  }

  addAdvisorsCall(target: Target, usage: Usage, fee = 0): number {
    const cost = this.addCall(target, usage) + fee;
    this.cost += fee;
    this.advisorCost = isPriced(target) ? (this.advisorCost ?? 0) + cost : undefined;
    return cost;
  }
}
