import { DamagedLog } from "../../clients/logs/decompress.ts";
import type { LogFile, Unreadable } from "../../clients/logs/find-logs.ts";
import type { Route } from "../../config/routes.ts";
import { subagentRoute } from "../../config/subagents.ts";
import { messageOf } from "../../core/fault.ts";
import { reasonOf } from "../../core/system-error.ts";
import { sumTokens, type Tokens } from "../../core/usage.ts";
import { toNanos, toUsd } from "../../models/prices.ts";
import type { Catalog } from "../../providers/catalog.ts";
import { priceFinder } from "./logged-prices.ts";
import { billedRoute, groupAlike, Replay } from "./replay.ts";
import { RouteBill } from "./route-bill.ts";
import { Spent } from "./spent.ts";
import { stretchesOf } from "./stretches.ts";

export type EstimateOptions = {
  readonly files: readonly LogFile[];
  /** The routes to compare. */
  readonly compared: readonly Route[];
  /** Every route, since a log or another route may name one. */
  readonly routes: ReadonlyMap<string, Route>;
  readonly catalog: Catalog;
  readonly feeUsd: number;
  /** Earlier calls are left out. In milliseconds since 1970. */
  readonly since?: number;
  onRead?(bytes: number): void;
};

export type EstimateResult = Awaited<ReturnType<typeof estimate>>;

/** What the logged work cost, and what the same tokens and the advice on them would cost on each route. It asks no model. */
export async function estimate(options: EstimateOptions) {
  const { files, compared, routes, catalog, since, onRead } = options;
  const spent = new Spent(priceFinder(routes, catalog), since);
  const bills = compared.map((route) => ({ route, bill: new RouteBill() }));
  const main = groupAlike(bills.map(({ route, bill }) => billedRoute(route, bill, catalog)));
  const subagents = groupAlike(
    bills.map(({ route, bill }) => billedRoute(subagentRoute(route, routes, catalog), bill, catalog)),
  );
  const unreadable: Unreadable[] = [];
  let skipped = 0;

  for (const { path } of files) {
    try {
      for await (const stretch of stretchesOf(path, { onRead, onSkipped: () => (skipped += 1) })) {
        const counted = spent.add(stretch);
        for (const alike of stretch.isSubagent ? subagents : main)
          await new Replay(stretch, alike, toNanos(options.feeUsd)).run(counted);
      }
    } catch (error) {
      if ((error as NodeJS.ErrnoException).errno === undefined && !(error instanceof DamagedLog)) throw error;
      unreadable.push({ path, reason: "syscall" in (error as Error) ? reasonOf(error) : messageOf(error) });
    }
  }

  const models = [...spent.byModel.values()].sort((a, b) => (b.cost ?? 0) - (a.cost ?? 0));
  const agents = models.filter(({ isAdvisor }) => !isAdvisor);
  return {
    sessions: spent.sessions.size,
    turns: agents.reduce((sum, { turns }) => sum + turns, 0),
    tokens: spelled(sumTokens(agents.map(({ tokens }) => tokens))),
    cost_usd: toUsd(models.reduce((sum, { cost = 0 }) => sum + cost, 0)),
    cost_complete: !spent.isRough && models.every(({ cost }) => cost !== undefined),
    models: models.map(({ model, isAdvisor, turns, tokens, cost }) => ({
      model,
      advisor: isAdvisor,
      turns,
      tokens: spelled(tokens),
      cost_usd: cost === undefined ? null : toUsd(cost),
    })),
    routes: bills.map(({ route, bill }) => ({
      route: route.name,
      executor: route.executor,
      advisor: route.advisors.length ? (route.advisors[0]?.model ?? route.executor) : null,
      cost_usd: bill.isComplete ? toUsd(bill.cost) : null,
      advisor_cost_usd: bill.advisorCost === undefined ? null : toUsd(bill.advisorCost),
      consultations: bill.consultations,
      refused_consultations: bill.refused,
      oversized_turns: bill.oversized,
    })),
    skipped_lines: skipped,
    unreadable,
  };
}

const spelled = ({ input, cacheWrite, cacheRead, output }: Tokens) => ({
  input,
  cache_write: cacheWrite,
  cache_read: cacheRead,
  output,
});
