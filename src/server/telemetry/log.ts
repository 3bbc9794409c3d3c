import type { Logger } from "pino";
import { messageOf } from "../../core/fault.ts";
import type { EngineOptions } from "../../engine/engine.ts";
import type { TurnRecord } from "../../ledger/records.ts";

/**
 * Logs turns that went wrong in any way as warnings, and the rest for debugging. A provider's own words can quote the
 * prompt, so those are left to the ledger.
 */
export function logging(log: Logger): Required<Pick<EngineOptions, "onTurn" | "onError">> {
  function onTurn(turn: TurnRecord) {
    const { id, model, status, latency_ms, cost_usd, warnings, restore_misses, failed_attempts } = turn;
    const unadvised = turn.consultations.filter((consultation) => consultation.status === "error");
    const level =
      status === "error" || warnings || failed_attempts.some(({ code }) => code !== "aborted") || unadvised.length
        ? "warn"
        : "debug";
    if (!log.isLevelEnabled(level)) return;
    const failures = {
      error: turn.error?.code,
      failed_attempts: failed_attempts.map(({ model, code, status }) => ({ model, code, status })),
      failed_consultations: unadvised.map(({ model, error, dispatched }) => ({
        // A name that went to no provider may be any text that the executor wrote.
        model: dispatched ? model : undefined,
        error,
      })),
    };
    log[level]({ turn: id, model, status, latency_ms, cost_usd, warnings, restore_misses, ...failures }, "turn");
  }
  return { onTurn, onError: (error) => log.error({ error: outlineOf(error) }, "failure") };
}

/** An error's other fields can hold content: PostgreSQL's quote the row that it refused. */
function outlineOf(error: unknown) {
  const { code, stack } = (error ?? {}) as NodeJS.ErrnoException;
  return { message: messageOf(error), code, stack };
}
