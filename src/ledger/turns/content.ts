// The parts of a turn's record that can quote a prompt or a reply. They are stored apart from it, because they expire.
import type { Cause, ConsultationRecord, TurnRecord } from "../records.ts";

export type TurnContent = {
  readonly error?: string;
  readonly failed_attempts: readonly (string | undefined)[];
  readonly consultations: readonly Partial<ConsultationRecord>[];
};

const mayHoldContent = ({ error, failed_attempts, consultations }: TurnRecord): boolean =>
  Boolean(error || failed_attempts.length || consultations.length);

/** `content` is undefined for a turn that has none. */
export function splitContent(turn: TurnRecord): { record: TurnRecord; content?: TurnContent } {
  const { error, failed_attempts, consultations } = turn;
  if (!mayHoldContent(turn)) return { record: turn };
  const split = consultations.map(({ question, calls, advice, cause, ...kept }) =>
    // A name that went to no provider may be any text that the executor wrote.
    kept.dispatched
      ? { kept, said: { question, calls, advice, cause } }
      : { kept: { ...kept, model: "" }, said: { question, calls, cause, model: kept.model } },
  );
  return {
    record: {
      ...turn,
      error: error && { ...error, message: undefined },
      failed_attempts: failed_attempts.map((failure) => ({ ...failure, message: undefined })),
      consultations: split.map(({ kept }) => kept),
    },
    content: {
      error: error?.message,
      failed_attempts: failed_attempts.map(({ message }) => message),
      consultations: split.map(({ said }) => said),
    },
  };
}

export const withContent = (record: TurnRecord, content: TurnContent): TurnRecord => ({
  ...record,
  error: record.error && { ...record.error, message: content.error },
  failed_attempts: record.failed_attempts.map((each, index) => ({ ...each, message: content.failed_attempts[index] })),
  consultations: record.consultations.map((each, index) => ({ ...each, ...content.consultations[index] })),
});

/** The statuses of errors that can quote a request. An outage or a refused key keeps its message, for the operator. */
const ABOUT_THE_REQUEST = [400, 413, 422, 500];

const withoutQuotation = <T extends Cause>(cause: T): T =>
  ABOUT_THE_REQUEST.includes(cause.status) ? { ...cause, message: undefined } : cause;

/**
 * For a client that asks us not to store its request. A provider's error can quote the prompt, and a checkpoint's calls
 * are part of the reply. Advice stays, as it does in the hidden rounds, and so does the cause of its failure, which
 * nobody else is told.
 */
export function withoutClientContent(turn: TurnRecord): TurnRecord {
  const { error, failed_attempts, consultations } = turn;
  if (!mayHoldContent(turn)) return turn;
  return {
    ...turn,
    error: error && withoutQuotation(error),
    failed_attempts: failed_attempts.map(withoutQuotation),
    consultations: consultations.map(({ calls: _, ...kept }) => kept),
  };
}
