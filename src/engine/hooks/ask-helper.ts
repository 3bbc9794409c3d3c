// Calls to another model of the route, for something that the executor can't do.
import { estimatePrompt } from "../../core/estimate.ts";
import type { ModelRequest } from "../../core/request.ts";
import type { BudgetReservation } from "../../ledger/budget/budgets.ts";
import type { AttemptPurpose } from "../../ledger/records.ts";
import { type ModelReply, NO_LISTENER } from "../../providers/model-client.ts";
import type { Target } from "../../providers/provider.ts";
import type { PreparedTurn } from "../turn/prepare-turn.ts";

export const HELPER_OUTPUT = 4096;

export const overBudget = ({ id }: Target): string => `the route's budget has no room for a call to ${id}`;

/** Undefined if the route's budget has no room. Where it sets no limit, there is nothing to settle. */
export async function reserveHelp({ budget }: PreparedTurn, { listing }: Target, request: ModelRequest) {
  const unlimited: BudgetReservation = { settle: async () => {} };
  if (!budget) return unlimited;
  return budget.reserve({ purpose: "work", listing, promptTokens: estimatePrompt(request), outputCap: HELPER_OUTPUT });
}

/** One masked call, within the route's budget. Undefined, with a warning on the turn, if it fails or is refused. */
export async function askHelper(
  turn: PreparedTurn,
  target: Target,
  request: ModelRequest,
  assist: NonNullable<AttemptPurpose["assist"]>,
  timeoutMs = turn.engine.config.timeouts.advisor_s * 1000,
): Promise<ModelReply | undefined> {
  const { engine, models, options, tally } = turn;
  const warn = (problem: string) => void tally.warnings.push(`${assist}: ${problem}`);
  const reservation = await reserveHelp(turn, target, request);
  if (!reservation) return warn(overBudget(target));
  let cost = 0;
  try {
    return await models.ask([target], request, {
      signal: AbortSignal.any([options.signal, AbortSignal.timeout(timeoutMs)]),
      listener: NO_LISTENER,
      onAttempt: (attempt) => {
        cost += tally.add("advisor_message", attempt, { assist });
      },
    });
  } catch (error) {
    options.signal.throwIfAborted();
    engine.report(error);
    return warn(`${target.id} did not answer`);
  } finally {
    await reservation.settle(cost).catch((error) => engine.report(error));
  }
}
