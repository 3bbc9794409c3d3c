import * as rules from "./rules.ts";

const MASK = "[redacted]";

type Span = { readonly start: number; readonly end: number };

/** Finds the secret that a match points to, if there is one. */
type Locate = (match: RegExpExecArray) => Span | undefined;

/** How much a name says: its value is a secret if it is any literal, if it looks generated, or if it looks random. */
type Suspicion = "password" | "token" | "key";

/** `hint` finds something that every match holds. Looking for it is much cheaper than running the pattern. */
type Pass = { readonly pattern: RegExp; readonly locate: Locate; readonly hint?: (text: string) => boolean };

/** Shapes go first, so that a looser rule can't mask the start of a token and leave the rest. */
const PASSES: readonly Pass[] = [
  { pattern: rules.PRIVATE_KEY_HEADER, locate: privateKey },
  { pattern: rules.PREFIXED_TOKEN, locate: prefixedToken },
  { pattern: rules.UNMARKED_TOKEN, locate: unmarkedToken },
  { pattern: rules.URL_PASSWORD, locate: lastGroup },
  { pattern: rules.WEBHOOK, locate: lastGroup, hint: (text) => text.includes("/servi") || text.includes("/webho") },
  { pattern: rules.ASSIGNMENT, locate: namedValue },
  { pattern: rules.NAMED_VALUE, locate: namedValue },
  { pattern: rules.LONG_FLAG, locate: namedValue, hint: (text) => text.includes("--") },
  {
    pattern: rules.SHORT_FLAG,
    locate: (match) => secretAfter(match, "password", "shell"),
    hint: (text) => /-(?<= -)(?:[pau]|-user)/.test(text),
  },
  { pattern: rules.PHRASE, locate: phrase },
];

/**
 * Replaces each credential in `text` with `[redacted]` and keeps what surrounds it, such as the key's name or the URL's
 * host. The text may be raw JSON, with its quotes and newlines escaped. Pure, and linear in the length of the text.
 *
 * This is a heuristic: a secret with neither a known shape nor a telling name comes through.
 */
export function redact(text: string): string {
  return PASSES.reduce(mask, text);
}

function mask(text: string, { pattern, locate, hint }: Pass): string {
  if (hint && !hint(text)) return text;
  let masked = "";
  let copied = 0;
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const span = locate(match);
    if (!span) continue;
    masked += text.slice(copied, span.start) + MASK;
    copied = span.end;
    pattern.lastIndex = Math.max(pattern.lastIndex, span.end);
  }
  return masked + text.slice(copied);
}

const endOf = (match: RegExpExecArray) => match.index + match[0].length;

/** What a sticky pattern matches at `index`, or nothing. */
function readAt(pattern: RegExp, text: string, index: number): string {
  pattern.lastIndex = index;
  return pattern.exec(text)?.[0] ?? "";
}

/** Lines of base64 with little between them: a newline, or a line number and quotes. The last line may be short. */
const KEY_LINES =
  /(?<!\\)[\w+/=]{40}[\w+/=]*(?:[^-]{1,40}?[\w+/=]{40}[\w+/=]*){0,400}(?:(?:\s|\\+[nr]){1,2}[\w+/=]+$)?/;

function privateKey(match: RegExpExecArray): Span | undefined {
  const start = endOf(match);
  const next = match.input.indexOf("-----", start);
  const body = match.input.slice(start, next < 0 ? undefined : next);
  const isClosed = next >= 0 && match.input.startsWith("-----END", next);
  // Code that handles keys names both armour lines too, but has no base64 between them.
  const lines = KEY_LINES.exec(body);
  if (isClosed && (lines || /^[\w+/=\s\\]*$/.test(body)) && /\w\w/.test(body)) return { start, end: next };
  // Tool output is often cut off before the closing line.
  return lines && lines.index < 256 ? { start, end: start + endOf(lines) } : undefined;
}

function prefixedToken(match: RegExpExecArray): Span | undefined {
  // Names such as `npm_config_user_agent` and `sk-folding-cube-wrapper` are made of short, plain words.
  const runs = match[0].slice(0, 256).split(/[-_.]/);
  if (!runs.some((run) => run.length >= 8 && /\d|[a-z][A-Z]{2}|^[A-Za-z]{30}/.test(run))) return undefined;
  return { start: match.index + 1 - (match[1] ?? "").length, end: endOf(match) };
}

function unmarkedToken(match: RegExpExecArray): Span | undefined {
  // All JSON in base64 opens with `eyJ`, source maps included. Only a JWT has parts.
  const isPlainBase64 = match[0].startsWith("eyJ") && !/\.[\w-]{8}/.test(match[0]);
  return isPlainBase64 ? undefined : { start: match.index, end: endOf(match) };
}

function lastGroup(match: RegExpExecArray): Span | undefined {
  const value = match[1] ?? "";
  return isPlaceholder(value) ? undefined : { start: endOf(match) - value.length, end: endOf(match) };
}

function namedValue(match: RegExpExecArray): Span | undefined {
  const written = match[1] ?? "";
  // In raw JSON, the letter of a preceding `\n` reads as part of the name.
  const isEscaped = match.input[match.input.lastIndexOf(written, endOf(match)) - 1] === "\\";
  const name = isEscaped ? written.slice(1) : written;
  const isVariable = !/[a-z]/.test(name);
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|-/g, "_").toLowerCase();
  if (rules.HARMLESS_NAME.test(words) && !/password$|secret/.test(words)) return undefined;
  if (words.endsWith("cookie")) return cookies(match);

  const syntax =
    name.startsWith("-") || match[0].startsWith(" --") || (isVariable && match[0] === "=") ? "shell" : "any";
  if (rules.PASSWORD_NAME.test(words)) return secretAfter(match, "password", syntax);
  if (rules.TOKEN_NAME.test(words) || (isVariable && words.endsWith("_key")))
    return secretAfter(match, "token", syntax);
  return words.endsWith("key") ? secretAfter(match, "key", syntax) : undefined;
}

function phrase(match: RegExpExecArray): Span | undefined {
  // Most phrases also occur in sentences, where the next word is no secret. A tag or a quote settles it.
  const isDelimited = match[0].endsWith(">") || (/[A-Z] $/.test(match[0]) && match.input[endOf(match)] === "'");
  return secretAfter(match, isDelimited ? "password" : "token", "shell");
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
const LINE_END = /[ \t]{0,32}(?:$|[\r\n#]|\\+[rn])|\\*"[,}]/y;

/** The secret that starts where `match` ends. In a shell a bare word is a literal; elsewhere it may be code. */
function secretAfter(match: RegExpExecArray, named: Suspicion, syntax: "shell" | "any"): Span | undefined {
  const text = match.input;
  const quote = readAt(OPENING_QUOTE, text, endOf(match)).replace(/^[bru]/, " ");
  const scheme = readAt(SCHEME, text, endOf(match) + quote.length);
  const start = endOf(match) + quote.length + scheme.length;

  if (quote && !scheme) {
    const end = closingQuote(text, start, quote.trim());
    return isSecret(text.slice(start, end), named) ? { start, end } : undefined;
  }

  const read = readAt(BARE_VALUE, text, start);
  const value = read.slice(0, read.length - (/[.,;:?)\]}]*$/.exec(read.slice(-8))?.[0].length ?? 0));
  if (!isSecret(value, scheme ? "password" : named)) return undefined;
  if (!scheme && (syntax === "shell" ? CALL.test(read) : isCode(match, value, read))) return undefined;
  // "the --password option" and "token: Bearer tokens expire" are prose.
  const isLast = () => !readAt(/ [a-z(]/y, text, start + read.length);
  if ((scheme || match[0].startsWith(" --")) && /^[A-Z]?[a-z]+$|^[A-Z_]+$/.test(value) && !isLast()) return undefined;
  const rest = read.length === 128 ? readAt(REST_OF_VALUE, text, start + 128) : "";
  return { start, end: start + (rest ? read + rest : value).length };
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
  // Variables are rarely spelled like `hunter2` or `fake-word`.
  if (!/^[$@]?[A-Za-z_][\w$]*!?$/.test(value) || /^[A-Za-z]{4,}\d+!?$|\d{3}/.test(value)) return false;

  // One word is left: a literal in `password: swordfish` and `?password=swordfish&`, but not in `f(password=word)`.
  if (!/^[a-z][a-z\d]{3,}$/.test(value) || /^(?:pass|passwd|\w{0,4}pwd)$/.test(value)) return true;
  if (match[0] === "=") return /[,)}]/.test(read.slice(value.length));
  const end = endOf(match) + value.length;
  return read !== value || (end < match.input.length && !readAt(LINE_END, match.input, end));
}

function isSecret(value: string, suspicion: Suspicion): boolean {
  return value.length >= 3 && hasSecretShape(value, suspicion) && !isPlaceholder(value) && !rules.CODE_WORD.test(value);
}

function hasSecretShape(value: string, suspicion: Suspicion): boolean {
  switch (suspicion) {
    case "password":
      return !isLabel(value);
    case "token":
      return (
        value.length >= 6 &&
        /^[\w+/=.:|~%!@#$*-]+$/.test(value) &&
        /[a-z]/i.test(value) &&
        (/\d\D*\d/.test(value) || looksRandom(value))
      );
    case "key":
      // Hashes and UUIDs make good map keys, and have one case only.
      return (
        value.length >= 24 &&
        /[A-Z]/.test(value) &&
        /[a-z]/.test(value) &&
        /^[\w+/=-]+$/.test(value) &&
        looksRandom(value)
      );
  }
}

function isPlaceholder(value: string): boolean {
  return rules.PLACEHOLDER.test(value.slice(0, 256));
}

/** Whether a value talks about a secret, or is the code between two strings as in `"password=" + value + "&"`. */
function isLabel(value: string): boolean {
  return (
    /^[\s,;:)\]}]|^\+.*\+$|^\\+[nr]/.test(value) ||
    rules.FIELD_NAME.test(value) ||
    /^[A-Z_]{1,48}_(?:PASSWORD|SECRET|KEY|TOKEN)$/.test(value) ||
    (value.includes(" ") && /[Pp]assword|[Ss]ecret|\bkey|[.:]\s?$|^[A-Z][a-z]+ [a-z]/.test(value))
  );
}

/** Generated text changes between digits, capitals and small letters far more often than names do. */
function looksRandom(value: string): boolean {
  const sample = value.slice(0, 64);
  const changes = sample.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])/g)?.length ?? 0;
  return sample.length >= 16 && changes * 5 >= sample.length && !/^[A-Z]?[a-z]+(?:[A-Z][a-z]+)+\d?$/.test(sample);
}
