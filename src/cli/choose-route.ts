import { Fault } from "../core/fault.ts";

/** The route of that name, or else the only one. Throws a Fault that says what to choose from. */
export function chooseRoute<Route>(routes: ReadonlyMap<string, Route>, name: string | undefined): Route {
  const [only] = routes.size === 1 ? routes.values() : [];
  const route = name === undefined ? only : routes.get(name);
  if (route) return route;
  if (!routes.size)
    throw new Fault(
      "invalid_config",
      "There is no route yet. Run conferee init to write a config that has one. If you have a config already, add one under its routes.",
    );
  const problem = name === undefined ? "There are several routes." : `There is no route ${JSON.stringify(name)}.`;
  throw new Fault("invalid_config", `${problem} Give --route one of: ${[...routes.keys()].join(", ")}.`);
}
