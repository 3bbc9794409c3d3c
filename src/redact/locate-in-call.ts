// Finds a secret that is given as an argument of a call. Its patterns keep the habits of `rules.ts`.
import { quotedSecretAt } from "./locate-by-name.ts";
import { endOf, readAt, type Span } from "./matches.ts";
import { anyOf, QUOTE, SECRET_WORD, WORD_START } from "./rules.ts";
import { suspicionOf } from "./secret-names.ts";

const { raw } = String;

const GAP = raw`(?:[\s→]|\\[nt]|\d{1,7}(?=→|\t|\\t)){0,80}`;

/** `setPassword`, `withApiKey` and a builder's `.password`. But `getSecret` and `.secret` take a name. */
const NAMES_ITS_SECRET = raw`(?!(?:\.|with)secret\()(?:${WORD_START}(?:set|with)\w{0,32}|\.(?:(?:api|client|secret|access|auth|bearer)_?){0,2})${SECRET_WORD}`;

/** Calls that take a user and then a password, or a payload and then its key. `auth=(` opens Python's pair. */
const SECOND_IS_SECRET = anyOf(raw`
  (?:basic|digest|ntlm)_?auth auth\.basic ${WORD_START}(?:basic_|http_)?auth\s?=\s? (?:network|password|plain|aws|static)credentials?
  passwordauthentication userpassword \.login(?!\(req) jwt\.(?:sign|verify|encode|decode)`);

/** Calls that take an address before those. */
const THIRD_IS_SECRET = anyOf(raw`\.getconnection ${WORD_START}pdo mysqli(?:_connect)? sequelize plainauth`);

/** The bracket that opens a call. Its name is group 1 if that names the secret, and group 2 if the secret comes third. */
export const CALL = new RegExp(
  raw`\((?<=(?:${SECOND_IS_SECRET}|(${NAMES_ITS_SECRET})|(${THIRD_IS_SECRET}))\()${GAP}`,
  "gi",
);

/** One argument that nests brackets no more than once, up to the next. */
const ARGUMENT = new RegExp(
  raw`(?:"[^"\n]{0,256}"|'[^'\n]{0,256}'|[({[][^(){}[\]]{0,256}[)}\]]|[^,"'(){}[\]\n]){1,80},${GAP}`,
  "y",
);

const SOLE_LITERAL = new RegExp(raw`${QUOTE}[^\n,]{3,256}?${QUOTE}(?:\.\w{1,16}\(\))?\)`, "y");

export function callArgument(match: RegExpExecArray): Span | undefined {
  const [, name, takesAddress] = match;
  const text = match.input;
  let index = endOf(match);
  if (name) {
    const suspicion = suspicionOf(name);
    return suspicion && readAt(SOLE_LITERAL, text, index) ? quotedSecretAt(text, index, suspicion) : undefined;
  }
  for (let left = takesAddress ? 2 : 1; left > 0; left -= 1) {
    const { length } = readAt(ARGUMENT, text, index);
    if (!length) return undefined;
    index += length;
  }
  return quotedSecretAt(text, index, "password");
}
