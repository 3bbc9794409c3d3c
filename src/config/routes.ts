import { type Advisor, routeAdvisors } from "../advisor/advisor.ts";
import type { Checkpoint } from "../advisor/checkpoints/checkpoint.ts";
import { checkpointsOf } from "../advisor/checkpoints/index.ts";
import type { RouteHandover } from "../advisor/hooks/handover.ts";
import { Fault } from "../core/fault.ts";
import { limitsDollars } from "../ledger/budget/route-budget.ts";
import { isPriced, type Listing } from "../models/prices.ts";
import type { Catalog } from "../providers/catalog.ts";
import type { Target, Targets } from "../providers/provider.ts";
import { type Config, ConfigFault, type Path, type RouteConfig } from "./config.ts";
import { resolveHandover } from "./route-handover.ts";
import { resolveSplit, type SplitArm } from "./split.ts";

export type Route = RouteConfig & {
  readonly name: string;
  readonly executor: string;
  readonly executors: Targets;
  /** Its other models that may read the conversation, and so can do what the executor can't. */
  readonly helpers: readonly Target[];
  /** Set on a split. */
  readonly arms?: readonly SplitArm[];
  /** What `checkpoints` sets, and then any of the program's own. */
  readonly checks: readonly Checkpoint[];
  /** The prices of the model that reviews a finished task, if one does. */
  readonly reviewer?: Listing;
  readonly handoverTo?: RouteHandover;
};

/** A program's own checkpoints, by the name of their route. */
export type OwnCheckpoints = Readonly<Record<string, readonly Checkpoint[]>>;

/** Runs `step`, and reports a Fault from it as a mistake at `path` in the config. */
export function atPath<T>(path: Path, step: () => T): T {
  try {
    return step();
  } catch (error) {
    if (!(error instanceof Fault) || error instanceof ConfigFault) throw error;
    const field = error.code === "invalid_request" ? error.param : undefined;
    throw field
      ? new ConfigFault([...path, ...field.split(".")], error.message.slice(field.length + 2))
      : new ConfigFault(path, error.message);
  }
}

/** Checks every route against the catalog, so that a mistake stops the start and not a request. */
export function resolveRoutes(config: Config, catalog: Catalog, own: OwnCheckpoints = {}): Map<string, Route> {
  const stray = Object.keys(own).find((name) => !Object.hasOwn(config.routes, name) || isSplit(config, name));
  if (stray !== undefined)
    throw new ConfigFault(["routes", stray], "a checkpoint names this route, which doesn't exist or is a split");
  const ownOf = new Map(Object.entries(own));
  const written = Object.entries(config.routes);
  const plain = new Map(
    written
      .filter(([, { split }]) => !split)
      .map(([name, route]) => [name, resolveRoute(name, route, config, catalog, ownOf.get(name))]),
  );
  const splitOf = (name: string, route: RouteConfig) =>
    resolveSplit(name, route, plain, (model) => {
      const path = ["routes", name, "split", model];
      if (isSplit(config, model)) throw new ConfigFault(path, "an arm can't be a split");
      atPath(path, () => catalog.get(model, [...plain.keys()]));
      return resolveRoute(name, { ...route, executor: model, split: undefined }, config, catalog);
    });
  return new Map(written.map(([name, route]) => [name, plain.get(name) ?? splitOf(name, route)]));
}

const isSplit = ({ routes }: Config, name = ""): boolean => Object.hasOwn(routes, name) && Boolean(routes[name]?.split);

/** The advisor that is asked where there is no executor of ours to choose one. Throws a Fault if the route has none. */
export function firstAdvisorOf({ name, advisors }: Route): Advisor {
  const [advisor] = routeAdvisors(advisors, []);
  if (advisor) return advisor;
  throw new Fault("invalid_config", `The route ${name} has no advisor. Add one under its advisors.`);
}

export function checkServers(names: readonly string[], { mcp_servers }: Config, path: Path): void {
  const unknown = names.findIndex((name) => !Object.hasOwn(mcp_servers, name));
  if (unknown >= 0)
    throw new ConfigFault([...path, "mcp_servers", unknown], `there is no ${names[unknown]} under mcp_servers`);
}

/** A limit in dollars can't hold a model without a price. */
function checkPriced(targets: Targets, { budget }: RouteConfig, path: Path): void {
  const unpriced = limitsDollars(budget) && targets.find((target) => !isPriced(target));
  const limit = budget?.usd === undefined ? ["per_task", "usd"] : ["usd"];
  if (unpriced)
    throw new ConfigFault([...path, "budget", ...limit], `the price of ${unpriced.id} is unknown; set it under models`);
}

function resolveRoute(
  name: string,
  route: RouteConfig,
  config: Config,
  catalog: Catalog,
  own: readonly Checkpoint[] = [],
): Route {
  const path = ["routes", name];
  const target = (model: string, ...at: Path): Target => atPath([...path, ...at], () => catalog.get(model, []));
  const { executor } = route;
  if (executor === undefined) throw new ConfigFault([...path, "executor"], "required");
  const executors = [
    target(executor, "executor"),
    ...route.fallbacks.map((model, index) => target(model, "fallbacks", index)),
  ] as const;
  if (route.subagents && !Object.hasOwn(config.routes, route.subagents)) target(route.subagents, "subagents");
  if (isSplit(config, route.subagents)) throw new ConfigFault([...path, "subagents"], "it can't be a split");
  if (route.safeguards) checkPriced([target(route.safeguards.judge, "safeguards", "judge")], route, path);
  const advisors = atPath(path, () => routeAdvisors(route.advisors, [])).map((advisor, index) => {
    const { model = executor, fallbacks, toolServers } = advisor;
    const at = ["advisors", index];
    checkServers(toolServers, config, [...path, ...at]);
    const targets: Targets = [
      target(model, ...at, "model"),
      ...fallbacks.map((each, n) => target(each, ...at, "fallbacks", n)),
    ];
    checkPriced(targets, route, path);
    return { ...advisor, targets };
  });
  const checks = [...checkpointsOf(route.checkpoints), ...own];
  if (checks.length && !advisors[0]?.forwards) {
    const lack = advisors.length ? "a first advisor with forward_transcript on" : "an advisor; add one under advisors";
    throw new ConfigFault([...path, "checkpoints"], `checkpoints need ${lack}`);
  }
  const reviewer = route.checkpoints?.done ? advisors[0]?.targets[0].listing : undefined;
  const handoverTo = resolveHandover(route, executors[0], advisors[0], path);
  const helpers = [...executors.slice(1), ...advisors.flatMap(({ forwards, targets }) => (forwards ? targets : []))];
  return { ...route, name, executor, executors, helpers, checks, reviewer, handoverTo };
}
