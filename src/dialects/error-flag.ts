// Apart from the dialects' records, so that an agent's hook can judge a result without loading them.
import type { Result } from "../core/transcript.ts";

/** Whether a result is flagged as an error. Messages leaves the flag out of one that succeeded; others have no flag. */
export const errorFlagOf = ({ isError, wire }: Result): boolean | undefined =>
  isError ?? (wire?.dialect === "messages" ? false : undefined);
