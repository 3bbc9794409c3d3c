import type { ConversationStatus } from "../clients/display/conversation-status.ts";
import type { HandoverStatus } from "../clients/display/headlines.ts";
import { Fault } from "../core/fault.ts";
import type { Engine } from "../engine/engine.ts";
import { storedNamesOf } from "../ledger/conversation-names.ts";
import type { TurnRecord } from "../ledger/records.ts";
import type { Notice } from "../loop/notices.ts";
import { toUsd } from "../models/prices.ts";
import type { ClientRequest } from "./exchange.ts";

/** Of a longer conversation, only this many of the latest turns that consulted are listed. */
const MOST_TURNS = 200;

/** What a conversation has cost and been advised, for the key that it belongs to. */
export async function conversationStatus(
  engine: Engine,
  { caller, param = "" }: ClientRequest,
): Promise<ConversationStatus> {
  for (const stored of storedNamesOf(param)) {
    const status = await statusOf(engine, caller.owner, stored);
    if (status) return status;
  }
  throw new Fault("not_found", `This key has no conversation named ${JSON.stringify(param.slice(0, 128))}.`);
}

async function statusOf(engine: Engine, owner: string, conversation: string): Promise<ConversationStatus | undefined> {
  const live = engine.live.turnsOf(owner, conversation);
  const [totals, consulted, [latest]] = await Promise.all([
    engine.turns.totalsOf(owner, conversation),
    engine.turns.consultingIn(owner, conversation, MOST_TURNS),
    engine.turns.list({ key: owner, conversation, limit: 1 }),
  ]);
  if (!totals && !live.length) return undefined;

  // A turn may have reached the ledger while that was being read.
  const unrecorded = live.filter(({ id }) => !consulted.some((turn) => turn.id === id));
  const notices = unrecorded.flatMap((turn) => turn.notices);
  const ends = notices.filter((notice) => notice.type === "consultation_end");
  const running = notices
    .filter((notice) => notice.type === "consultation_start")
    .filter(({ id }) => !ends.some((end) => end.id === id));
  const listed = [
    ...consulted.reverse(),
    ...unrecorded.map(({ route, notices }) => ({ route, consultations: notices.flatMap(recordIn) })),
  ];
  const consultations = listed.flatMap(({ route = "", consultations }) =>
    consultations.map(({ trigger, model, status, verdict, error, advice }) => ({
      ...{ trigger, model, status, verdict, error },
      advice: engine.routes.get(route)?.show_advice === false ? undefined : advice,
    })),
  );
  const limits = engine.routes.get(totals?.route || live[0]?.route || "")?.budget;
  return {
    cost_usd: toUsd((totals?.executor_cost ?? 0) + (totals?.advisor_cost ?? 0)),
    advisor_cost_usd: toUsd(totals?.advisor_cost ?? 0),
    cost_complete: !totals?.incomplete_costs,
    consultations,
    budget: limits ? { ...limits, exhausted: consultations.at(-1)?.error === "budget_exceeded" } : null,
    consulting: running.length > 0,
    running: running.map(({ trigger, model }) => ({ trigger, model })),
    handover: handoverIn(notices, latest),
  };
}

const recordIn = (notice: Notice) => (notice.type === "consultation_end" ? [notice.record] : []);

function handoverIn(notices: readonly Notice[], latest: TurnRecord | undefined): HandoverStatus | null {
  const announced = notices.findLast((notice) => notice.type === "handover");
  const round = latest?.iterations.findLast(({ type }) => type === "message");
  const { reason, model = "" } = announced ?? { reason: round?.handover, model: round?.model };
  return reason && reason !== "hand_back" ? { reason, model } : null;
}
