// Judges a name by itself: how likely is its value to be a secret?
import * as rules from "./rules.ts";
import type { Suspicion } from "./secret-values.ts";

export const isConstant = (name: string) => !/[a-z]/.test(name);

const snakeCase = (name: string) => name.replace(/(?<=[a-z])(?=[A-Z])|[-.:/ ]/g, "_").toLowerCase();

/** What a name that ends in a secret word says of its value. Undefined if it holds no secret. */
export function suspicionOf(name: string): Suspicion | undefined {
  const words = snakeCase(name);
  if (rules.HARMLESS_NAME.test(words) && !/password$|secret/.test(words)) return undefined;
  if (rules.PASSWORD_NAME.test(words)) return rules.NAMES_NO_SECRET.test(words) ? undefined : "password";
  if (rules.TOKEN_NAME.test(words) || (isConstant(name) && words.endsWith("_key"))) return "token";
  return words.endsWith("key") ? "key" : undefined;
}

export type AssignedName = {
  /** The name as far as its secret word, and the rest of it. */
  readonly name: string;
  readonly qualifier: string;
  /** It is set as in a shell or an `.env` file. */
  readonly isVariable: boolean;
};

/** The same for a name in an assignment. One with a qualifier says less: `PASSWORD_DB` is a secret, `PASSWORD_OK` isn't. */
export function suspicionOfAssigned({ name, qualifier, isVariable }: AssignedName): Suspicion | undefined {
  if (qualifier && rules.ATTRIBUTE.test(snakeCase(qualifier))) return undefined;
  const suspicion = suspicionOf(name);
  // Elsewhere a token may be a parser's, whose values are words.
  if (suspicion === "token" && isVariable && name.endsWith("TOKEN")) return "word";
  if (!qualifier || !suspicion) return suspicion;
  // A name in camel case is a program's own, as in `passwordStatus`. The others are settings.
  if (suspicion === "password")
    return isConstant(name + qualifier) || /^[-_.][^A-Z]+$|^_?[Ff]or/.test(qualifier) ? "word" : "token";
  return /(?:token|key)$/i.test(name) ? suspicion : "key";
}

/** Whether a value only spells its own name, as a member of an enum does in `PASSWORD_TOO_SHORT = "too-short"`. */
export function spellsName(value: string, name: string): boolean {
  const letters = (text: string) => text.replace(/[-_.]/g, "").toLowerCase();
  return letters(name).includes(letters(value)) || letters(value).endsWith(letters(name));
}
