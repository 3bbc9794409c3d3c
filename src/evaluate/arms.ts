// Who is compared.
import type { Route } from "../config/routes.ts";
import { Fault, invalid } from "../core/fault.ts";
import type { Engine } from "../engine/engine.ts";
import type { Target } from "../providers/provider.ts";

export type EvalArm = {
  /** Its key in the results. */
  readonly name: string;
  /** A route's name or a model's id. */
  readonly model: string;
  readonly advised: boolean;
};

export type ArmOptions = {
  /** Compared with its executor alone and its advisor alone. */
  readonly route?: Route;
  /** Routes and models to compare, in place of those three. */
  readonly arms?: readonly string[];
  /** Default: the first of `arms`, or else the advisor alone. */
  readonly baseline?: string;
};

/** A route's name, or the id of a model. Throws a Fault if it is neither. */
export const idOf = (engine: Engine, name: string): string =>
  engine.routes.has(name) ? name : engine.catalog.get(name).id;

/** Every route that a name can lead to: its own, a split's arms, and those for subagents. */
export function routesOf(engine: Engine, name: string): Route[] {
  const own = engine.routes.get(name);
  const main = own?.arms?.map(({ route }) => route) ?? (own ? [own] : []);
  return [...main, ...main.flatMap(({ subagents = "" }) => engine.routes.get(subagents) ?? [])];
}

/** Every model that a name can lead to. */
export function targetsOf(engine: Engine, name: string): Target[] {
  const others = routesOf(engine, name).flatMap(({ executor, advisors, subagents, safeguards }) => [
    ...advisors.flatMap(({ model, fallbacks }) => [model ?? executor, ...(fallbacks ?? [])]),
    ...[subagents ?? [], safeguards?.judge ?? []].flat(),
  ]);
  return [name, ...others].flatMap((each) => engine.executorsOf(each));
}

/** The models that advise on these routes. `redact` is false for one that its route trusts with credentials. */
export const advisorsOf = (engine: Engine, routes: readonly Route[]) =>
  routes.flatMap(({ advisors, executor }) =>
    advisors.map(({ model, redact }) => ({ id: engine.catalog.get(model ?? executor).id, redact })),
  );

function threeArms(engine: Engine, route: Route): EvalArm[] {
  const [advisor] = advisorsOf(engine, [route]);
  if (!advisor)
    throw new Fault(
      "invalid_request",
      `The route ${route.name} has no advisor, so there is nothing to compare. Name routes and models with --arm.`,
    );
  return [
    { name: "executor", model: route.executors[0].id, advised: false },
    { name: "pair", model: route.name, advised: true },
    { name: "advisor", model: advisor.id, advised: false },
  ];
}

/** A baseline that is not among the named arms joins them. Throws a Fault. */
export function resolveArms(engine: Engine, options: ArmOptions): { arms: EvalArm[]; baseline: string } {
  const { route, arms: named = [], baseline = named[0] ?? "advisor" } = options;
  if (route) {
    const arms = threeArms(engine, route);
    if (arms.some(({ name }) => name === baseline)) return { arms, baseline };
    throw invalid("--baseline", "without --arm, expected executor, pair or advisor");
  }
  const arms = (named.includes(baseline) ? named : [baseline, ...named]).map((name) => ({
    name,
    model: idOf(engine, name),
    advised: routesOf(engine, name).some(({ advisors }) => advisors.length),
  }));
  const twice = arms.find(({ model }, index) => arms.findIndex((arm) => arm.model === model) < index);
  if (twice) throw invalid("--arm", `${twice.model} is given twice; for more trials, use --repeats`);
  return { arms, baseline };
}
