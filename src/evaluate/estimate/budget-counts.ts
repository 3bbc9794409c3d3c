import type { Amount, BudgetOwner, BudgetReservation, Ceilings } from "../../ledger/budget/budgets.ts";
import type { BudgetCounts } from "../../ledger/budget/route-budget.ts";

type Used = { consultations: number; spent: number };

const unused = (): Used => ({ consultations: 0, spent: 0 });
const isOver = (used: Used, ceiling: Amount) =>
  used.consultations > ceiling.consultations || used.spent > ceiling.spent;

/** What conversations have used of one route's budget, for an estimate: it has no store, and settles each call at once. */
export class MemoryBudgetCounts implements BudgetCounts {
  readonly #used = new Map<string, { readonly conversation: Used; task: Used }>();

  async reserve(whose: BudgetOwner, amount: Amount, ceilings: Ceilings): Promise<BudgetReservation | undefined> {
    const { conversation, task } = this.#of(whose);
    if (isOver(conversation, ceilings.conversation) || isOver(task, ceilings.task)) return undefined;
    return {
      async settle(cost) {
        for (const used of [conversation, task]) {
          used.consultations += amount.consultations;
          used.spent += cost;
        }
      },
    };
  }

  async startTask(whose: BudgetOwner): Promise<void> {
    this.#of(whose).task = unused();
  }

  #of({ conversation }: BudgetOwner) {
    const used = this.#used.get(conversation) ?? { conversation: unused(), task: unused() };
    this.#used.set(conversation, used);
    return used;
  }
}
