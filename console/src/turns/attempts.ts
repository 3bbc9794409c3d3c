import type { ConsultationRecord, FailureRecord, IterationRecord, TurnRecord } from "../api/types.ts";

/** One try at a model: billed, failed, or both. */
export type Attempt = {
  readonly place: number;
  readonly role: "executor" | "advisor";
  readonly model: string;
  /** In milliseconds since the turn began. */
  readonly start: number;
  readonly end: number;
  readonly billed?: IterationRecord;
  readonly failure?: FailureRecord;
  /** The consultation that this attempt concluded. */
  consultation?: ConsultationRecord;
};

type Recorded = IterationRecord | FailureRecord;

const same = (a: Recorded, b: Recorded) => a.type === b.type && a.model === b.model && a.started_at === b.started_at;

function attemptsOf({ created_at, iterations, failed_attempts }: TurnRecord): Attempt[] {
  const paid = iterations.map((billed) => ({
    record: billed,
    billed,
    failure: billed.error && failed_attempts.find((each) => same(each, billed)),
  }));
  const unpaid = failed_attempts
    .filter((failure) => !paid.some((each) => each.failure === failure))
    .map((failure) => ({ record: failure, failure }));
  return [...unpaid, ...paid]
    .map(({ record: { type, model, started_at, latency_ms }, ...records }, place): Attempt => {
      const start = Date.parse(started_at) - Date.parse(created_at);
      const role = type === "advisor_message" ? "advisor" : "executor";
      return { place, role, model, start, end: start + latency_ms, ...records };
    })
    .sort((a, b) => a.start - b.start);
}

/**
 * A turn's attempts in order. The ledger lists consultations as they ended, without saying which attempts were theirs,
 * so each is put with an attempt only where there is no doubt. The rest are `unplaced`.
 */
export function timelineOf(turn: TurnRecord): { attempts: Attempt[]; unplaced: ConsultationRecord[] } {
  const attempts = attemptsOf(turn);
  const asked = turn.consultations.filter(({ dispatched }) => dispatched);
  for (const consultation of asked) {
    const { model, status } = consultation;
    const alike = asked.filter((each) => each.model === model && each.status === status);
    const fitting = attempts
      .filter(
        (attempt) => attempt.role === "advisor" && attempt.model === model && !attempt.failure === (status === "ok"),
      )
      .sort((a, b) => a.end - b.end);
    const last = alike.length === 1 ? fitting.at(-1) : undefined;
    const attempt = fitting.length === alike.length ? fitting[alike.indexOf(consultation)] : last;
    if (attempt) attempt.consultation = consultation;
  }
  return {
    attempts,
    unplaced: turn.consultations.filter((each) => !attempts.some((attempt) => attempt.consultation === each)),
  };
}
