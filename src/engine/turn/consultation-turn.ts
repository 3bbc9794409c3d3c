import { type ConsultResult, consult } from "../../advisor/consultation/consult.ts";
import type { ConsultationRequest } from "../../advisor/consultation/consultation-request.ts";
import type { Route } from "../../config/routes.ts";
import { faultUnder } from "../../core/fault.ts";
import { newId } from "../../core/ids.ts";
import type { Message } from "../../core/transcript.ts";
import { ANYONE } from "../../keys/caller.ts";
import type { TurnRecord } from "../../ledger/records.ts";
import { Tally } from "../../ledger/tally.ts";
import type { Engine } from "../engine.ts";
import { consultationDeps } from "./consultation-deps.ts";

export type ConsultationTurnOptions = {
  /** The way in, for the ledger. */
  readonly api: string;
  readonly route: Route;
  readonly conversation: string;
  readonly request: ConsultationRequest;
  readonly transcript: readonly Message[];
  /** The route's `per_task` budget starts afresh. */
  readonly startsTask?: boolean;
  readonly signal: AbortSignal;
};

export type ConsultationTurnResult = ConsultResult & { readonly turn: TurnRecord };

/**
 * A turn of one consultation and no rounds, for a caller that is its own executor. A failed consultation is an
 * outcome; only a failing store throws.
 */
export async function runConsultationTurn(
  engine: Engine,
  options: ConsultationTurnOptions,
): Promise<ConsultationTurnResult> {
  const { api, route, conversation, request, transcript, signal } = options;
  await engine.ledger.catchUp();
  const at = Date.now();
  const tally = new Tally(engine.catalog);
  const deps = consultationDeps(engine, { owner: ANYONE.owner, conversation, route, signal, tally });
  if (options.startsTask) await deps.budget?.startTask();
  const result = await consult(request, transcript, {
    tools: [],
    defaultModel: route.executor,
    find: (model) => engine.targetOf(model),
    deps,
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
  return { ...result, turn };
}
