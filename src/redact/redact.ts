import { amongColourCodes, mayHoldColourCodes, withoutColourCodes } from "./colour-codes.ts";
import * as commands from "./command-rules.ts";
import { assignedValue, elementValue, namedValue, pairedValue, phrase, secretAfter } from "./locate-by-name.ts";
import { groupBefore, lastGroup, prefixedToken, privateKey, unmarkedToken } from "./locate-by-shape.ts";
import { CALL, callArgument } from "./locate-in-call.ts";
import { secretsInCsv } from "./locate-in-csv.ts";
import { secretsInInserts } from "./locate-in-insert.ts";
import { secretsInTables } from "./locate-in-table.ts";
import type { Span } from "./matches.ts";
import * as rules from "./rules.ts";

export const MASK = "[redacted]";

export const holdsMask = (text: string): boolean => /\[redacted(?:-\d+)?\]/.test(text);

/** Finds the secret that a match points to, if there is one. */
type Locate = (match: RegExpExecArray) => Span | undefined;

type Pass = {
  readonly pattern: RegExp;
  readonly locate: Locate;
  /** A quick test that is false only for a text with no match. It is much cheaper than running the pattern. */
  readonly hint?: (text: string) => boolean;
  /** Different secrets in one text get different masks, where nothing else may tell the things that hold them apart. */
  readonly numbered?: boolean;
};

/** A search is fastest for a piece whose first character is rare. */
const holdsAny =
  (...pieces: string[]) =>
  (text: string) =>
    pieces.some((piece) => text.includes(piece));

/** An operator, and then a quote or its escape. */
const FALLBACK_STARTS = ["|| ", "?? ", "?: "]
  .flatMap((operator) => [`${operator}"`, `${operator}'`, `${operator}\\`])
  .concat(") or ", "] or ");

const namedLiteral: Locate = (match) => namedValue(match, "literal");
const namedInCode: Locate = (match) => namedValue(match, "code");
const password: Locate = (match) => secretAfter(match, "password", "literal");

/** Shapes go first, so that a looser rule can't mask the start of a token and leave the rest. */
const PASSES: readonly Pass[] = [
  { pattern: rules.PRIVATE_KEY_HEADER, locate: privateKey, hint: holdsAny("BEGIN ") },
  { pattern: rules.PREFIXED_TOKEN, locate: prefixedToken },
  { pattern: rules.UNMARKED_TOKEN, locate: unmarkedToken, hint: holdsAny("IA", "Iza", "J") },
  { pattern: rules.URL_PASSWORD, locate: lastGroup, numbered: true },
  { pattern: rules.WEBHOOK, locate: lastGroup, hint: holdsAny("/servi", "/webho") },
  { pattern: rules.PGPASS, locate: lastGroup },
  { pattern: rules.DSN_PASSWORD, locate: groupBefore, hint: holdsAny("@") },
  { pattern: commands.ORACLE_LOGIN, locate: lastGroup },
  { pattern: rules.ASSIGNMENT, locate: assignedValue },
  { pattern: rules.NEW_VALUE, locate: password, hint: holdsAny(MASK) },
  { pattern: rules.NAMED_VALUE, locate: pairedValue },
  { pattern: rules.ELEMENT, locate: elementValue, hint: holdsAny("</") },
  { pattern: rules.SETTER, locate: namedInCode },
  { pattern: rules.FALLBACK, locate: namedInCode, hint: holdsAny(...FALLBACK_STARTS) },
  { pattern: rules.COMPARISON, locate: namedInCode, hint: holdsAny("word ") },
  { pattern: rules.VARIABLE_DEFAULT, locate: namedInCode, hint: holdsAny("variable ") },
  { pattern: CALL, locate: callArgument },
  { pattern: commands.LONG_FLAG, locate: namedLiteral },
  { pattern: commands.SHORT_FLAG, locate: password, hint: (text) => /-(?<=[ "']-)(?:[pauwPU]|-user)/.test(text) },
  { pattern: commands.POSITIONAL, locate: password, hint: holdsAny("wd", "qctl", "-S", "-stdin", "-mask") },
  { pattern: commands.SETTING, locate: namedLiteral },
  {
    pattern: commands.DIRECTIVE,
    locate: password,
    hint: (text) => /irepass|terauth|indpw|ootpw|h[_-]pass|Password/.test(text),
  },
  { pattern: rules.SQL_PASSWORD, locate: password },
  { pattern: rules.PHRASE, locate: phrase },
];

/** These know a secret by its column's name, which may be many lines away. */
const BY_COLUMN = [secretsInTables, secretsInCsv, secretsInInserts];

/**
 * Replaces each credential in `text` with `[redacted]` and keeps what surrounds it, such as the key's name or the URL's
 * host. The text may be raw JSON, with its quotes and newlines escaped, and may hold a terminal's colour codes.
 * Pure, and linear in the length of the text.
 *
 * This is a heuristic: a secret with neither a known shape nor a telling name comes through.
 */
export function redact(text: string): string {
  const isColoured = mayHoldColourCodes(text);
  let masked = text;
  let plain = isColoured ? withoutColourCodes(text) : text;
  const mask = (secrets: readonly Secret[]) => {
    if (!secrets.length) return;
    masked = withMasks(masked, isColoured ? amongColourCodes(masked, secrets) : secrets);
    plain = isColoured ? withoutColourCodes(masked) : masked;
  };
  for (const pass of PASSES) if (!pass.hint || pass.hint(plain)) mask(secretsIn(plain, pass));
  for (const secretsInColumns of BY_COLUMN) mask(secretsInColumns(plain));
  return masked;
}

type Secret = Span & { readonly mask?: string };

function secretsIn(text: string, { pattern, locate, numbered }: Pass): Secret[] {
  const secrets: Secret[] = [];
  const masks = new Map<string, string>();
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const span = locate(match);
    if (!span) continue;
    const value = numbered ? text.slice(span.start, span.end) : "";
    const mask = masks.get(value) ?? (masks.size ? `[redacted-${masks.size + 1}]` : MASK);
    masks.set(value, mask);
    secrets.push({ start: span.start, end: span.end, mask });
    pattern.lastIndex = Math.max(pattern.lastIndex, span.end);
  }
  return secrets;
}

function withMasks(text: string, secrets: readonly Secret[]): string {
  let masked = "";
  let copied = 0;
  for (const { start, end, mask = MASK } of secrets) {
    masked += text.slice(copied, start) + mask;
    copied = end;
  }
  return masked + text.slice(copied);
}
