import type { ModelRequest } from "../../core/request.ts";
import type { StandIns } from "../../loop/hooks.ts";
import type { ModelReply, ReplyListener } from "../../providers/model-client.ts";
import type { Targets } from "../../providers/provider.ts";
import type { PreparedTurn } from "./prepare-turn.ts";

/** One round, entered in the turn's tally. */
export function askExecutor(
  { engine, models, options, executors, tally, writer }: PreparedTurn,
  round: ModelRequest,
  listener: ReplyListener,
  standIns?: StandIns,
): Promise<ModelReply> {
  const targets: Targets = standIns ? [...standIns.targets, ...(standIns.onlyAssist ? [] : executors)] : executors;
  let standInCost = 0;
  const asking = models.ask(targets, round, {
    signal: options.signal,
    listener,
    writer,
    unmasked: !options.masked && !standIns?.onlyAssist,
    onDropped: (dropped) => {
      for (const what of dropped) tally.dropped.push(what);
    },
    onAttempt: (attempt) => {
      if (standIns?.targets.some(({ id }) => id === attempt.target.id))
        standInCost += tally.add("message", attempt, standIns.purpose);
      else tally.add("message", attempt);
    },
  });
  const reservation = standIns?.reservation;
  // If the store fails here, the estimate stays reserved, so the budget is not overspent.
  return reservation
    ? asking.finally(() => reservation.settle(standInCost).catch((error) => engine.report(error)))
    : asking;
}
