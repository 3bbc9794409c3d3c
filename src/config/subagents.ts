import type { Catalog } from "../providers/catalog.ts";
import type { Route } from "./routes.ts";

/**
 * The route that an agent's subagents run on. The final review is always the main agent's, which answers for their
 * work. A bare model runs under the parent route's name and budget, with no advisor.
 */
export function subagentRoute(route: Route, routes: ReadonlyMap<string, Route>, catalog: Catalog): Route {
  const { subagents } = route;
  const unchecked = { ...route, checks: [], handover: undefined };
  if (subagents === undefined) return unchecked;
  const named = routes.get(subagents);
  if (named) return { ...named, checks: named.checks.filter(({ trigger }) => trigger !== "done") };
  return { ...unchecked, executor: subagents, fallbacks: [], executors: [catalog.get(subagents)], advisors: [] };
}
