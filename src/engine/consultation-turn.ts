import type { Advisor } from "../advisor/advisor.ts";
import { consult } from "../advisor/consult.ts";
import { newConsultationId } from "../advisor/consultation-request.ts";
import type { Route } from "../config/routes.ts";
import type { Outcome } from "../core/advisors.ts";
import { faultUnder } from "../core/fault.ts";
import { newId } from "../core/ids.ts";
import { ANYONE } from "../keys/caller.ts";
import type { TurnRecord } from "../ledger/records.ts";
import { consultationDeps, newTally } from "./consultation-deps.ts";
import type { Engine } from "./engine.ts";

export type ConsultationTurnOptions = {
  /** The way in, for the ledger. */
  readonly api: string;
  readonly route: Route;
  readonly advisor: Advisor;
  readonly conversation: string;
  readonly question: string;
  readonly signal: AbortSignal;
};

/**
 * A turn of one consultation and no rounds, for a caller that is its own executor. A failed consultation is an
 * outcome; only a failing store throws.
 */
export async function runConsultationTurn(engine: Engine, options: ConsultationTurnOptions): Promise<Outcome> {
  const { api, route, advisor, conversation, question, signal } = options;
  await engine.ledger.catchUp();
  const at = Date.now();
  const tally = newTally(engine);
  // With no transcript to show, the question gets all of the advisor's context.
  const id = newConsultationId();
  const request = { id, advisor: { ...advisor, forwards: false }, trigger: "executor", question } as const;
  const { outcome } = await consult(request, [], {
    tools: [],
    defaultModel: route.executor,
    find: (model) => engine.targetOf(model),
    deps: consultationDeps(engine, { owner: ANYONE.owner, conversation, route: withoutTasks(route), signal, tally }),
  });
  const turn: TurnRecord = {
    id: newId("turn"),
    created_at: new Date(at).toISOString(),
    api,
    model: route.name,
    route: route.name,
    conversation,
    latency_ms: Date.now() - at,
    // The executor's tokens are not known here, so there is nothing to price at the advisor's rates.
    ...tally.close(signal.aborted ? faultUnder(signal) : undefined, undefined),
    executor: tally.consultations[0]?.model ?? "",
  };
  engine.publish(turn);
  await engine.ledger.book(turn);
  return outcome;
}

/** We don't see such a caller's tasks, so none starts a budget afresh or ends with a review. */
const withoutTasks = (route: Route): Route => ({
  ...route,
  budget: { ...route.budget, per_task: undefined },
  reviewer: undefined,
});
