import { ConfigFault, type RouteConfig } from "./config.ts";
import type { Route } from "./routes.ts";

/** One of a split's choices. `name` is a route's or a model's, as the config wrote it. */
export type SplitArm = { readonly name: string; readonly share: number; readonly route: Route };

const isSet = ([field, value]: [string, unknown]) =>
  field === "guidance" ? value !== true : Array.isArray(value) ? value.length > 0 : value !== undefined;

/**
 * A route that stands for its arms until a conversation has chosen one. It has the first arm's advisors and every
 * arm's executors, so that what is said of it, such as its context window, holds for all. `others` are the routes
 * that don't split, and `modelRoute` makes a route of a bare model.
 */
export function resolveSplit(
  name: string,
  { split = {}, ...rest }: RouteConfig,
  others: ReadonlyMap<string, Route>,
  modelRoute: (model: string) => Route,
): Route {
  const path = ["routes", name];
  const [extra] = Object.entries(rest).find(isSet) ?? [];
  if (extra) throw new ConfigFault([...path, extra], "a route with split has no other settings; put this on an arm");
  const arms = Object.entries(split).map(([arm, share]) => ({
    name: arm,
    share,
    route: others.get(arm) ?? modelRoute(arm),
  }));
  const first = arms.find(({ share }) => share > 0)?.route;
  if (!first)
    throw new ConfigFault([...path, "split"], "give some route or model a share, as in { coder: 90, other: 10 }");
  const [executor] = first.executors;
  const rivals = arms.flatMap(({ route }) => route.executors).filter((target) => target !== executor);
  const show_advice = arms.some(({ route }) => route.show_advice) || first.show_advice;
  return { ...first, name, split, arms, executors: [executor, ...rivals], show_advice };
}
