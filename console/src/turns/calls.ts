import type { ConsultationRecord, FailureRecord, IterationRecord, TurnRecord } from "../api/types.ts";

/** One call to a model: billed, failed, or both. */
export type Call = {
  readonly place: number;
  readonly role: "executor" | "advisor";
  readonly model: string;
  /** In milliseconds since the turn began. */
  readonly start: number;
  readonly end: number;
  readonly billed?: IterationRecord;
  readonly failure?: FailureRecord;
  /** The consultation that this call concluded. */
  consultation?: ConsultationRecord;
};

type Attempt = IterationRecord | FailureRecord;

const same = (a: Attempt, b: Attempt) => a.type === b.type && a.model === b.model && a.started_at === b.started_at;

function callsOf({ created_at, iterations, failed_attempts }: TurnRecord): Call[] {
  const paid = iterations.map((billed) => ({
    attempt: billed,
    billed,
    failure: billed.error && failed_attempts.find((each) => same(each, billed)),
  }));
  const unpaid = failed_attempts
    .filter((failure) => !paid.some((each) => each.failure === failure))
    .map((failure) => ({ attempt: failure, failure }));
  return [...unpaid, ...paid]
    .map(({ attempt: { type, model, started_at, latency_ms }, ...records }, place): Call => {
      const start = Date.parse(started_at) - Date.parse(created_at);
      const role = type === "advisor_message" ? "advisor" : "executor";
      return { place, role, model, start, end: start + latency_ms, ...records };
    })
    .sort((a, b) => a.start - b.start);
}

/**
 * A turn's calls in order. The ledger lists consultations as they ended, without saying which calls were theirs, so
 * each is put with a call only where there is no doubt. The rest are `unplaced`.
 */
export function timelineOf(turn: TurnRecord): { calls: Call[]; unplaced: ConsultationRecord[] } {
  const calls = callsOf(turn);
  const asked = turn.consultations.filter(({ dispatched }) => dispatched);
  for (const consultation of asked) {
    const { model, status } = consultation;
    const alike = asked.filter((each) => each.model === model && each.status === status);
    const fitting = calls
      .filter((call) => call.role === "advisor" && call.model === model && !call.failure === (status === "ok"))
      .sort((a, b) => a.end - b.end);
    const last = alike.length === 1 ? fitting.at(-1) : undefined;
    const call = fitting.length === alike.length ? fitting[alike.indexOf(consultation)] : last;
    if (call) call.consultation = consultation;
  }
  return { calls, unplaced: turn.consultations.filter((each) => !calls.some((call) => call.consultation === each)) };
}
