import { Fault } from "../core/fault.ts";
import { redact } from "./redact.ts";

/** Returns a text with its secrets masked. It may be given a text that it has masked already. */
export type Redactor = (text: string) => string;

export const keepSecrets: Redactor = (text) => text;

/** Ours, and then a program's own. If that one fails, the Fault stops the text from being sent. */
export function withOwnRedactor(own: Redactor | undefined): Redactor {
  if (!own) return redact;
  return (text) => {
    const masked: unknown = own(redact(text));
    if (typeof masked === "string") return masked;
    const cause = new TypeError("The redact option must return a string, and can't be async.");
    throw new Fault("internal", cause.message, { cause });
  };
}
