import type { Advisor } from "../advisor/advisor.ts";
import { inquire } from "../advisor/inquire.ts";
import type { Outcome } from "../core/advisors.ts";
import { faultUnder } from "../core/fault.ts";
import { newId } from "../core/ids.ts";
import { ANYONE } from "../keys/caller.ts";
import type { TurnRecord } from "../ledger/records.ts";
import { consultingFor, newTally } from "./consulting.ts";
import type { Gateway } from "./gateway.ts";
import type { Route } from "./routes.ts";

export type Advising = {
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
export async function advise(gateway: Gateway, advising: Advising): Promise<Outcome> {
  const { api, route, advisor, conversation, question, signal } = advising;
  await gateway.books.catchUp();
  const at = Date.now();
  const tally = newTally(gateway);
  // With no transcript to show, the question gets all of the advisor's context.
  const inquiry = { id: "", advisor: { ...advisor, forwards: false }, trigger: "executor", question } as const;
  const outcome = await inquire(inquiry, [], {
    tools: [],
    defaultModel: route.executor,
    find: (model) => gateway.targetOf(model),
    shared: consultingFor(gateway, { owner: ANYONE.owner, conversation, route, signal, tally }),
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
  gateway.publish(turn);
  await gateway.books.book(turn);
  return outcome;
}
