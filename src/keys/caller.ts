export const PERIODS = ["total", "daily", "monthly"] as const;
export type Period = (typeof PERIODS)[number];
export type KeyBudget = { readonly nanos: number; readonly period: Period };

/** Who is asking. */
export type Caller = {
  /** The client key's id, or empty. Everything stored is visible to this owner alone. */
  readonly owner: string;
  /** The key's name. */
  readonly name?: string;
  /** Undefined if every model is allowed. */
  readonly listsModel?: (model: string) => boolean;
  readonly budget?: KeyBudget;
  readonly rpm?: number;
  /** The gateway's operator, who may watch advice that a route keeps from its clients. */
  readonly isOperator?: boolean;
  /** The key decides approvals, and does nothing else. */
  readonly approver?: boolean;
};

export const ANYONE: Caller = { owner: "" };
export const OPERATOR: Caller = { owner: "", isOperator: true };

/** The name of the period, in UTC, that a budget is counted in now. */
export const periodNow = (period: Period): string =>
  new Date().toISOString().slice(0, { total: 0, monthly: 7, daily: 10 }[period]);
