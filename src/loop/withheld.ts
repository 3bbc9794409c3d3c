import { type Call, type Result, resultOf, textOf } from "../core/transcript.ts";

const WITHHELD = "This call was not run. Read the message that follows, then decide what to do.";

/** What answers a call that a review kept from the client. */
export const withheldResult = ({ id }: Call): Result => resultOf(id, WITHHELD, true);

export const isWithheld = ({ isError, content }: Result): boolean => isError === true && textOf(content) === WITHHELD;
