import { NO_TOKENS } from "../../core/usage.ts";
import { type Listing, toNanos } from "../../models/prices.ts";
import type { Amount, BudgetOwner, BudgetReservation, Budgets } from "./budgets.ts";

type Limits = { readonly consultations?: number; readonly usd?: number };

export type BudgetSettings = Limits & { readonly per_task?: Limits };

/** A call that is about to be made. `work` is anything but advice, such as a round that a stronger model takes. */
export type PlannedCall = {
  readonly purpose: "consultation" | "final_review" | "work";
  /** It is a further round of a consultation that has been counted. */
  readonly continues?: boolean;
  readonly listing: Listing;
  readonly promptTokens: number;
  /** How many of those the provider's cache is likely to hold. */
  readonly cachedTokens?: number;
  readonly outputCap: number;
  /** In nanodollars. */
  readonly fee?: number;
};

export type RouteBudgetOptions = BudgetOwner & {
  readonly settings: BudgetSettings;
  /** The prices of the model that gives a task its final review, if the route has one. */
  readonly reviewer?: Listing;
};

/** Replies are seldom longer than this, whatever their cap. */
const LIKELY_OUTPUT = 1024;
/** A brief can't be made much shorter than this. */
const SHORT_PROMPT = 2000;
const USUAL_REVIEW = { ...NO_TOKENS, input: 20_000, output: LIKELY_OUTPUT };

export const limitsDollars = (settings: BudgetSettings | undefined): boolean =>
  (settings?.usd ?? settings?.per_task?.usd) !== undefined;

export const limitsAnything = (settings: BudgetSettings | undefined): settings is BudgetSettings =>
  limitsDollars(settings) || (settings?.consultations ?? settings?.per_task?.consultations) !== undefined;

/** Where what has been used is counted. */
export type BudgetCounts = Pick<Budgets, "reserve" | "startTask">;

/** Decides which calls a route's budget admits in one conversation. */
export class RouteBudget {
  readonly #budgets: BudgetCounts;
  readonly #options: RouteBudgetOptions;

  constructor(budgets: BudgetCounts, options: RouteBudgetOptions) {
    this.#budgets = budgets;
    this.#options = options;
  }

  /** Starts `per_task` afresh. */
  async startTask(): Promise<void> {
    if (this.#options.settings.per_task) await this.#budgets.startTask(this.#options);
  }

  /**
   * Admits a call whose likely cost fits in what is left, and reserves the most that it can cost. Anything but the
   * final review must also leave enough for that review. Undefined if the call is refused.
   */
  async reserve(call: PlannedCall): Promise<BudgetReservation | undefined> {
    const { settings, reviewer } = this.#options;
    const { purpose, outputCap } = call;
    const [likely, most] = [costOf(call, Math.min(outputCap, LIKELY_OUTPUT)), costOf(call, outputCap)];
    // A model without a price can't be held to a limit in dollars.
    if (likely === undefined && limitsDollars(settings)) return undefined;
    const isAdvice = purpose !== "work" && !call.continues;
    const leavesReview = reviewer !== undefined && purpose !== "final_review";
    // Or else a budget below the price of the shortest consultation would silently mean no advice at all.
    const mayBeOnlyOne = isAdvice && !leavesReview && call.promptTokens <= SHORT_PROMPT;

    const ceiling = ({ consultations = Infinity, usd = Infinity }: Limits = {}): Amount => {
      const nanos = toNanos(usd);
      // The review reads at least what this consultation does. Half of a small budget is all that is kept on a guess.
      const review = Math.max(isAdvice ? (likely ?? 0) : 0, Math.min(reviewer?.costOf(USUAL_REVIEW) ?? 0, nanos / 2));
      const room = nanos - (likely ?? 0) - (leavesReview ? review : 0);
      return {
        consultations: isAdvice ? consultations - (leavesReview ? 2 : 1) : Infinity,
        spent: usd === 0 ? -1 : Math.max(room, mayBeOnlyOne ? 0 : -1),
      };
    };
    const amount = { consultations: isAdvice ? 1 : 0, spent: most ?? 0 };
    return this.#budgets.reserve(this.#options, amount, {
      conversation: ceiling(settings),
      task: ceiling(settings.per_task),
    });
  }

  /** For a call that goes ahead whatever is left, so that its cost is still counted. */
  overdraw(): Promise<BudgetReservation | undefined> {
    const any = { consultations: Infinity, spent: Infinity };
    return this.#budgets.reserve(this.#options, { consultations: 0, spent: 0 }, { conversation: any, task: any });
  }
}

function costOf({ listing, promptTokens, cachedTokens = 0, fee = 0 }: PlannedCall, output: number): number | undefined {
  const cost = listing.costOf({ ...NO_TOKENS, input: promptTokens - cachedTokens, cacheRead: cachedTokens, output });
  return cost === undefined ? undefined : cost + fee;
}
