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

const same = (a: Recorded, b: Recorded) =>
  a.type === b.type && a.model === b.model && a.started_at === b.started_at && a.consultation === b.consultation;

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
 * A turn's attempts in order, each consultation with its last attempt. One is `unplaced` if no model was asked, or if
 * the ledger doesn't say which attempts were its own.
 */
export function timelineOf(turn: TurnRecord): { attempts: Attempt[]; unplaced: ConsultationRecord[] } {
  const attempts = attemptsOf(turn);
  const unplaced: ConsultationRecord[] = [];
  for (const consultation of turn.consultations) {
    const { id } = consultation;
    const last = attempts.findLast(({ billed, failure }) => id && (billed ?? failure)?.consultation === id);
    if (last) last.consultation = consultation;
    else unplaced.push(consultation);
  }
  return { attempts, unplaced };
}
