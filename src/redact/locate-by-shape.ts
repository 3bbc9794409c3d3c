import { endOf, type Span } from "./matches.ts";
import { isPlaceholder } from "./secret-values.ts";

/** Lines of base64 with little between them: a newline, or a line number and quotes. The last line may be short. */
const KEY_LINES =
  /(?<!\\)[\w+/=]{40}[\w+/=]*(?:[^-]{1,40}?[\w+/=]{40}[\w+/=]*){0,400}(?:(?:\s|\\+[nr]){1,2}[\w+/=]+$)?/;

export function privateKey(match: RegExpExecArray): Span | undefined {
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

export function prefixedToken(match: RegExpExecArray): Span | undefined {
  // Names such as `npm_config_user_agent` and `sk-folding-cube-wrapper` are made of short, plain words.
  const runs = match[0].slice(0, 256).split(/[-_.]/);
  if (!runs.some((run) => run.length >= 8 && /\d|[a-z][A-Z]{2}|^[A-Za-z]{30}/.test(run))) return undefined;
  return { start: match.index + 1 - (match[1] ?? "").length, end: endOf(match) };
}

export function unmarkedToken(match: RegExpExecArray): Span | undefined {
  // All JSON in base64 opens with `eyJ`, source maps included. Only a JWT has parts.
  const isPlainBase64 = match[0].startsWith("eyJ") && !/\.[\w-]{8}/.test(match[0]);
  return isPlainBase64 ? undefined : { start: match.index, end: endOf(match) };
}

export function lastGroup(match: RegExpExecArray): Span | undefined {
  const value = match[1] ?? "";
  return isPlaceholder(value) ? undefined : { start: endOf(match) - value.length, end: endOf(match) };
}

/** For a pattern that looks behind for its secret, which is group 1. */
export function groupBefore({ 1: value = "", index }: RegExpExecArray): Span | undefined {
  return isPlaceholder(value) ? undefined : { start: index - value.length, end: index };
}
