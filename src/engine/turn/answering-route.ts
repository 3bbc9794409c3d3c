import type { Route } from "../../config/routes.ts";
import type { SplitArm } from "../../config/split.ts";
import { subagentRoute } from "../../config/subagents.ts";
import { digest } from "../../core/ids.ts";
import type { TurnRecord } from "../../ledger/records.ts";
import { armTaken } from "../../ledger/turns/split-arms.ts";
import type { TurnStart } from "./prepare-turn.ts";

type RouteChoice = Pick<TurnStart, "route" | "executors"> & Pick<TurnRecord, "split">;

/** The route that really answers: for a split, this conversation's arm, and for a subagent, the one set for those. */
export async function answeringRoute(start: TurnStart, conversation = ""): Promise<RouteChoice> {
  const { engine, speaker, route: named, executors } = start;
  if (!named) return { executors };
  const arm = named.arms && (await armOf(start, named, named.arms, conversation));
  const main = arm?.route ?? named;
  const route = speaker.role === "subagent" ? subagentRoute(main, engine.routes, engine.catalog) : main;
  return { route, executors: route.executors, split: arm && { route: named.name, arm: arm.name } };
}

/** The ledger keeps a conversation on its arm when the shares change. The hash makes its racing first turns agree. */
async function armOf({ engine, options }: TurnStart, { name }: Route, arms: readonly SplitArm[], conversation: string) {
  const { owner } = options.caller;
  const taken = await armTaken(engine.store, owner, conversation, name);
  const draw = Number.parseInt(digest(JSON.stringify([name, owner, conversation]), 8), 16) / 2 ** 32;
  return arms.find((arm) => arm.name === taken) ?? armAt(arms, draw);
}

/** `draw` is at least 0 and less than 1. */
function armAt(arms: readonly SplitArm[], draw: number): SplitArm | undefined {
  let left = draw * arms.reduce((sum, { share }) => sum + share, 0);
  for (const arm of arms) {
    left -= arm.share;
    if (left < 0) return arm;
  }
  return arms.findLast(({ share }) => share > 0);
}
