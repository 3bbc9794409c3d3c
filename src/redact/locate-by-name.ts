// Finds where a secret lies that is known by the name or phrase before it, given a match of one of the rules.

import { enclosedSecret } from "./locate-enclosed.ts";
import { endOf, readAt, type Span } from "./matches.ts";
import * as rules from "./rules.ts";
import { isConstant, spellsName, suspicionOf, suspicionOfAssigned } from "./secret-names.ts";
import { isSecret, looksRandom, type Suspicion } from "./secret-values.ts";

/** What a value without quotes is: always a literal, as in a shell, or perhaps code, such as a variable. */
type BareWords = "literal" | "code";

/** The name that a match holds, and the text that comes just before that name. */
function nameIn(match: RegExpExecArray): { name: string; before: string } {
  const written = match[1] ?? "";
  const start = match.input.lastIndexOf(written + (match[2] ?? ""), endOf(match) - written.length);
  const before = match.input.slice(Math.max(0, start - 80), start);
  // In raw JSON, the letter of a preceding `\n` reads as part of the name.
  return { name: before.endsWith("\\") ? written.slice(1) : written, before };
}

export function assignedValue(match: RegExpExecArray): Span | undefined {
  const { input: text, 2: qualifier = "" } = match;
  const { name, before } = nameIn(match);
  if (!qualifier && /(?<!erlang_)cookie$/i.test(name)) return cookies(match);
  const isVariable = match[0] === "=" && isConstant(name);
  const suspicion = suspicionOfAssigned({ name, qualifier, isVariable });
  if (!suspicion || isLookAlike(match, name, before)) return undefined;
  if (/\$\{[\w.-]*$/.test(before)) return interpolationDefault(match, name, suspicion);
  const inConnectionString = /;$/.test(before) || (/; $/.test(before) && /^[A-Z]/.test(name));
  // ODBC quotes a value with braces. So do templates, whose slots hold plain names.
  if (inConnectionString && readAt(IN_BRACES, text, endOf(match)))
    return enclosedSecret(text, endOf(match) + 1, "}", "token");
  const isLiteral = name.startsWith("-") || isVariable || (match[0] === "=" && inConnectionString);
  const span = secretAfter(match, suspicion, isLiteral ? "literal" : "code");
  return span && qualifier && spellsName(text.slice(span.start, span.end), name + qualifier) ? undefined : span;
}

/** Whether a secret word and a colon or an equals sign are no assignment of a secret. */
function isLookAlike(match: RegExpExecArray, name: string, before: string): boolean {
  const next = match.input.charAt(endOf(match));
  // A test runner's verdict, unless it follows a user's name in a list of settings.
  if (name === "PASS") return match[0].startsWith(":") && !/USER\w*:/.test(before);
  // The shell's working directory.
  if (name === "PWD") return next === "/" && !before.endsWith(";");
  // The middle of `ok ? password : other`.
  if (before.endsWith(" ? ")) return match.input.startsWith(" : ", match.index - 1) && /[a-z]/i.test(next);
  if (!before.endsWith("/")) return false;
  // A message about `/etc/passwd`, or a branch and its commit, as in `feature/auth: d5a174d`.
  return name === "passwd" || (/auth$|token$/i.test(name) && readAt(COMMIT, match.input, match.index) !== "");
}

const IN_BRACES = /\{[^{}]{3,128}\}/y;
const COMMIT = /: (?:[0-9a-f]{7,12}|[0-9a-f]{40})\b/y;

/** What follows the name in a shell's `${NAME:-value}` or Spring's `${name:value}`. `${NAME:0:4}` is a substring. */
const DEFAULT_VALUE = /:[-=]?(?![-=?+]|\d{1,3}[:}])(?=[^\s{}"'\\]{3,128}\})/y;

function interpolationDefault(
  { input: text, index }: RegExpExecArray,
  name: string,
  suspicion: Suspicion,
): Span | undefined {
  const start = index + readAt(DEFAULT_VALUE, text, index).length;
  // `${secret:billing}` looks a secret up by its name.
  if (start === index || name === "secret") return undefined;
  const end = text.indexOf("}", start);
  return isSecret(text.slice(start, end), suspicion) ? { start, end } : undefined;
}

export function namedValue(match: RegExpExecArray, bareWords: BareWords, name = nameIn(match).name): Span | undefined {
  if (/cookie$/i.test(name)) return cookies(match);
  const suspicion = suspicionOf(name);
  return suspicion && secretAfter(match, suspicion, bareWords);
}

const LATER_NAME = /[\w.:-]{3,64}/y;

/** The `value` of an item that has a `name` before it or after it. */
export function pairedValue(match: RegExpExecArray): Span | undefined {
  if (match[1]) return namedValue(match, "literal");
  const start = endOf(match) + readAt(rules.TO_LATER_NAME, match.input, endOf(match)).length;
  return namedValue(match, "literal", readAt(LATER_NAME, match.input, start));
}

const ON_ONE_LINE = /[^\s<>\\][^\s<>]{2,255}<\//y;
const ON_ITS_OWN_LINE = /(?:\r?\n|\\[rn])[^<>]{3,400}<\//y;

export function elementValue(match: RegExpExecArray): Span | undefined {
  const [text, index] = [match.input, endOf(match)];
  if (readAt(ON_ONE_LINE, text, index)) return namedValue(match, "literal");
  const suspicion = suspicionOf(nameIn(match).name);
  if (!suspicion) return undefined;
  const cdata = readAt(rules.CDATA, text, index);
  if (cdata) return enclosedSecret(text, index + cdata.length, "]]>", suspicion);
  return readAt(ON_ITS_OWN_LINE, text, index) ? enclosedSecret(text, index, "</", suspicion) : undefined;
}

export function phrase(match: RegExpExecArray): Span | undefined {
  // Most phrases also occur in sentences, where the next word is no secret. A tag, a quote or a host settles it.
  const isDelimited = match[0].endsWith(">") || (/[A-Z][ (]$/.test(match[0]) && match.input[endOf(match)] === "'");
  const isCertain = isDelimited || readAt(rules.IN_NETRC, match.input, endOf(match));
  if (isCertain) return secretAfter(match, "password", "literal");
  // A word is no part of the sentence if it is quoted, or if it stands in a column of its own.
  const isSetApart = readAt(OPENING_QUOTE, match.input, endOf(match)) ? / is:? $/ : /(?: {2}|\t|\\t)$/;
  return (
    secretAfter(match, "token", "literal") ??
    (isSetApart.test(match[0]) ? secretAfter(match, "word", "code") : undefined)
  );
}

const OPENING_QUOTE = /[bru]?\\{0,3}["'`]/y;
const COOKIES = /[\w.-]{1,64}=[\w%+/.:|=-]+(?:; ?[\w.-]{1,64}=[\w%+/.:|=-]*){0,64}/y;

function cookies(match: RegExpExecArray): Span | undefined {
  const start = endOf(match) + readAt(OPENING_QUOTE, match.input, endOf(match)).length;
  const value = readAt(COOKIES, match.input, start);
  return value.length >= 16 && /\d/.test(value) ? { start, end: start + value.length } : undefined;
}

const SCHEME = /(?:Bearer|Basic|Token|Bot|ApiKey|Negotiate|NTLM) (?=[\w$<{[])/iy;
/** Ends at a blank, a quote, an escape, a closing tag, or the next pair of a query or connection string. */
const BARE_VALUE = /(?:(?![&;,][\w.-]{1,32}[=: ]|<\/)[^\s"'`\\，。]){1,128}/y;
const REST_OF_VALUE = /[^\s"'`\\&;,<]*/y;
/** `API_KEY=os.getenv("KEY")` looks like a shell assignment, but is Python. */
const CALL = /^[a-z_]+(?:\.[a-z_]+)*(?:[([]$|\(\))/;
/** What follows a setting: the end of its line or of the string that holds it, a comment, or the next setting. */
const SETTING_END = /[ \t]{0,32}(?:$|[\r\n#]|\\+[rn])|\\*["'`](?!\w)| {1,32}(?:; |\w{1,32}[:=](?!=))/y;
const QUOTE_BEFORE_BRACKET = /\\*["'`]\)/y;
/** After `name = word`, more words make a sentence, unless they go on with an expression. */
const MORE_WORDS = / \(?(?!(?:if|or|as|in|is|satisfies|instanceof|unless)\b)[A-Za-z]/y;

/** The secret that starts where `match` ends. */
export function secretAfter(match: RegExpExecArray, named: Suspicion, bareWords: BareWords): Span | undefined {
  const text = match.input;
  if (readAt(rules.BLOCK_SCALAR, text, endOf(match))) return blockScalar(text, endOf(match), named);
  const quote = readAt(OPENING_QUOTE, text, endOf(match));
  const scheme = readAt(SCHEME, text, endOf(match) + quote.length);
  if (!scheme && (quote || readAt(rules.WRAPPER, text, endOf(match)))) return quotedSecretAt(text, endOf(match), named);

  const start = endOf(match) + quote.length + scheme.length;
  const read = readAt(BARE_VALUE, text, start);
  const value = read.slice(0, read.length - (/[.,;:?)\]}]*$/.exec(read.slice(-8))?.[0].length ?? 0));
  if (!isSecret(value, scheme ? "password" : named)) return undefined;
  if (!scheme && (bareWords === "literal" ? CALL.test(read) : isCode(match, value, read))) return undefined;
  // "the --password option" and "token: Bearer tokens expire" are prose.
  const isLast = () => !readAt(/ [a-z(]/y, text, start + read.length);
  if ((scheme || match[0].startsWith("-")) && /^[A-Z]?[a-z]+$|^[A-Z_]+$/.test(value) && !isLast()) return undefined;
  const rest = read.length === 128 ? readAt(REST_OF_VALUE, text, start + 128) : "";
  return { start, end: start + (rest ? read + rest : value).length };
}

/** The secret in the string that opens at `index`, if one does. */
export function quotedSecretAt(text: string, index: number, named: Suspicion): Span | undefined {
  const opening = index + readAt(rules.WRAPPER, text, index).length;
  const quote = readAt(OPENING_QUOTE, text, opening);
  if (!quote) return undefined;
  const start = opening + quote.length;
  const mark = quote.replace(/^[bru]/, "");
  if (text.startsWith(mark + mark, start)) return enclosedSecret(text, start + 2 * mark.length, mark.repeat(3), named);
  const end = closingQuote(text, start, mark);
  return isSecret(text.slice(start, end), named) ? { start, end } : undefined;
}

const REST_OF_LINE = /(?:[^\r\n\\]|\\[^nr]){0,4096}/y;

/** The lines of the YAML block scalar that opens at `index`, if its first is a secret. */
function blockScalar(text: string, index: number, named: Suspicion): Span | undefined {
  rules.BLOCK_SCALAR.lastIndex = index;
  const [opening = "", indent = ""] = rules.BLOCK_SCALAR.exec(text) ?? [];
  const start = index + opening.length;
  // A private key has been masked already, and its armour lines say what it was.
  if (text.startsWith("-----", start) || !isSecret(readAt(REST_OF_LINE, text, start), named)) return undefined;
  for (let end = start; ; end = rules.NEXT_LINE.lastIndex) {
    end += readAt(REST_OF_LINE, text, end).length;
    rules.NEXT_LINE.lastIndex = end;
    if (!rules.NEXT_LINE.exec(text)?.[1]?.startsWith(indent)) return { start, end };
  }
}

/** Where the string that `quote` opened ends, or `start` if its line ends first. A cut-off text ends it too. */
function closingQuote(text: string, start: number, quote: string): number {
  const depth = quote.length - 1;
  let backslashes = 0;
  for (let index = start; index < text.length; index++) {
    if (text[index] === "\n") return start;
    // Each level of JSON doubles the backslashes, so the count tells a closing quote from one inside the string.
    if (text[index] === quote[depth] && backslashes % (2 * depth + 2) <= depth) {
      return index - Math.min(backslashes, depth);
    }
    backslashes = text[index] === "\\" ? backslashes + 1 : 0;
  }
  return text.length;
}

/** Whether an unquoted value is an expression or a type rather than a literal from a config file or a message. */
function isCode(match: RegExpExecArray, value: string, read: string): boolean {
  if (looksRandom(value) && /^[\w+/=-]+$/.test(value)) return false;
  if (/^[!*#]\w+\d\d/.test(value)) return false;
  // An operator, a bracket or a member access makes an expression.
  if (/^[^\w$@]|^[\w$@]+(?:[([<,;)}|]|[?!]?\.[A-Za-z_$#]|::|->|&&|\?|=[^=])/.test(value)) return true;
  // Variables are rarely spelled like `hunter2`, `f4k3Word` or `fake-word`.
  if (!/^[$@]?[A-Za-z_][\w$]*!?$/.test(value) || /^[A-Za-z]{4,}\d+!?$|\d{3}|\d[A-Za-z]+\d/.test(value)) return false;

  // One word is left: a literal in `password: swordfish` and `?password=swordfish&`, but not in `f(password=word)`.
  // With capitals it is more likely a variable or a type, unless it has a digit or is the value of `DB_PASSWORD:`.
  const isSetting = match[0].startsWith(":") && (/\d/.test(value) || isConstant(nameIn(match).name));
  const isWord = /^[a-z][a-z\d]{3,}$/.test(value) || (isSetting && !/_|password|secret|key|token|str/i.test(value));
  if (!isWord || /^(?:pass|passwd|\w{0,4}pwd)$/.test(value)) return true;
  // A digit inside it, as in `hunter2xyz`, settles the matter.
  if (/^[a-z]{4,}\d[a-z]/.test(value) && !/pass|secret|key|token|str/.test(value)) return false;
  if (match[0] === "=") return /[,)}]/.test(read.slice(value.length));
  const end = endOf(match) + value.length;
  // The name of an event or a permission, as in `"password:reset"`.
  if (match[0] === ":" && readAt(QUOTE_BEFORE_BRACKET, match.input, end)) return true;
  if (match[0].startsWith("=") && readAt(MORE_WORDS, match.input, end)) return false;
  return read !== value || (end < match.input.length && !readAt(SETTING_END, match.input, end));
}
