import type { ConsultationDeps } from "../../advisor/consultation/ask-advisor.ts";
import type { Route } from "../../config/routes.ts";
import { digest } from "../../core/ids.ts";
import { limitsAnything, RouteBudget } from "../../ledger/budget/route-budget.ts";
import type { Engine } from "../engine.ts";

type ConsultationDepsOptions = Pick<ConsultationDeps, "signal" | "tally"> & {
  readonly owner: string;
  readonly conversation: string;
  readonly route?: Route;
  readonly models?: ConsultationDeps["models"];
};

/** What a turn's consultations share, with the route's budget for this conversation. */
export function consultationDeps(
  engine: Engine,
  { owner, conversation, route, signal, tally, models = engine.models }: ConsultationDepsOptions,
): ConsultationDeps {
  const { config, budgets, tools } = engine;
  const { budget: settings, reviewer } = route ?? {};
  return {
    models,
    tools,
    signal,
    tally,
    timeoutMs: config.timeouts.advisor_s * 1000,
    report: (error) => engine.report(error),
    feeUsd: config.advisor.fee_usd,
    cacheKey: () => digest(`${owner} ${conversation}`, 24),
    budget: limitsAnything(settings)
      ? new RouteBudget(budgets, { owner, conversation, settings, reviewer })
      : undefined,
  };
}
