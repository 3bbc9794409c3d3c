// The parts of a turn's record that can quote a prompt or a reply. They are stored apart from it, because they expire.
import type { ConsultationRecord, TurnRecord } from "../records.ts";

export type TurnContent = {
  readonly error?: string;
  readonly failed_attempts: readonly (string | undefined)[];
  readonly consultations: readonly Partial<ConsultationRecord>[];
};

/** `content` is undefined for a turn that has none. */
export function splitContent(turn: TurnRecord): { record: TurnRecord; content?: TurnContent } {
  const { error, failed_attempts, consultations } = turn;
  if (!error && !failed_attempts.length && !consultations.length) return { record: turn };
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
