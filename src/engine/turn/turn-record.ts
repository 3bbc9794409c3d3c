import { newConsultationId } from "../../advisor/consultation/consultation-request.ts";
import { Fault } from "../../core/fault.ts";
import type { Part } from "../../core/transcript.ts";
import { clientOf } from "../../dialects/index.ts";
import type { TurnSpend } from "../../keys/turn-spend.ts";
import { type ConsultationRecord, EVAL_ROUTE, type TurnRecord } from "../../ledger/records.ts";
import { withoutClientContent } from "../../ledger/turns/content.ts";
import type { OpenTurn } from "../../ledger/turns/open-turns.ts";
import type { PreparedTurn } from "./prepare-turn.ts";

/** Opens a turn's place in the ledger. Returns the function that books it, with the error that ended it early. */
export function beginRecord(turn: PreparedTurn, spend: TurnSpend | undefined): (error?: unknown) => Promise<void> {
  const { engine, options, tally } = turn;
  const open: OpenTurn = {
    progress: () => tally.passes.length && tally.passes.length + tally.consultations.length,
    record: () => ({
      ...storable(turn, turnRecord(turn, new Fault("internal", "The gateway stopped before this turn was over."))),
      cost_complete: false,
      advisor_only_cost_usd: undefined,
    }),
    alongside: spend && (() => spend.settle()),
  };
  const book = engine.ledger.begin(options.id, open, options.caller, spend);
  return (error) => {
    const finished = turnRecord(turn, error);
    engine.publish(finished);
    return book(storable(turn, finished));
  };
}

const storable = ({ sent }: PreparedTurn, record: TurnRecord): TurnRecord =>
  clientOf(sent)?.forbidsStoring?.(sent) ? withoutClientContent(record) : record;

/** A finished turn, as the ledger keeps it. `error` is what ended it early. */
function turnRecord(turn: PreparedTurn, error?: unknown): TurnRecord {
  const { sent, options, route, executors, tally, recalled, at } = turn;
  const tallied = tally.close(error, turn.lead);
  return {
    id: options.id,
    created_at: new Date(at).toISOString(),
    key: options.caller.owner || undefined,
    api: sent.wire?.dialect,
    model: sent.model,
    route: route?.name,
    split: turn.split,
    conversation: turn.conversation,
    subagent: turn.speaker.role === "subagent" ? turn.speaker.id.slice(0, 128) : undefined,
    user: recalled.user,
    traceparent: options.traceparent,
    latency_ms: Date.now() - at,
    ...tallied,
    executor: tallied.executor || executors[0].id,
    restored: recalled.restored || undefined,
    restore_misses: recalled.misses || undefined,
    ...(options.evaluation && { route: EVAL_ROUTE, split: undefined, advisor_only_cost_usd: undefined }),
  };
}

/** Consultations that the provider ran are known only by their blocks. */
export const delegatedConsultations = ({ engine, lead }: PreparedTurn, shown: readonly Part[]): ConsultationRecord[] =>
  shown
    .filter((part) => part.kind === "advice")
    .map(({ outcome }) => {
      const error = outcome.status === "error" ? outcome.failure : undefined;
      return {
        id: newConsultationId(),
        model: lead?.id ?? "",
        trigger: "executor",
        status: error ? "error" : "ok",
        error,
        dispatched: error !== "max_uses_exceeded",
        fee_usd: (!error && engine.config.advisor.fee_usd) || undefined,
        advice: outcome.status === "ok" ? outcome.advice : undefined,
      };
    });
