import { newConsultationId } from "../advisor/consultation-request.ts";
import type { Part } from "../core/transcript.ts";
import type { ConsultationRecord, TurnRecord } from "../ledger/records.ts";
import type { PreparedTurn } from "./prepare-turn.ts";

/** A finished turn, as the ledger keeps it. `error` is what ended it early. */
export function turnRecord(turn: PreparedTurn, error?: unknown): TurnRecord {
  const { sent, options, route, executors, tally, recalled, at } = turn;
  const tallied = tally.close(error, turn.lead);
  return {
    id: options.id,
    created_at: new Date(at).toISOString(),
    key: options.caller.owner || undefined,
    api: sent.wire?.dialect,
    model: sent.model,
    route: route?.name,
    conversation: turn.conversation,
    traceparent: options.traceparent,
    latency_ms: Date.now() - at,
    ...tallied,
    executor: tallied.executor || executors[0].id,
    restored: recalled.restored || undefined,
    restore_misses: recalled.misses || undefined,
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
