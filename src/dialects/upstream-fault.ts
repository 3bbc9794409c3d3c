import { Fault, type FaultCode } from "../core/fault.ts";
import { isObject, type JsonObject, objectOf, stringOf } from "../core/json.ts";
import type { DialectName } from "../core/wire.ts";

/** How providers and servers say that a prompt doesn't fit the model's context. */
const OVERFLOWS = [
  /(prompt|input) (is )?too (long|large)|too large for model/i,
  /exceed(s|ed|ing)? (the |this |its )?(available |model'?s? |max(imum)? |allowed )*context/i,
  /(longer|greater|larger) than (the )?(model'?s? |max(imum)? )*(context|model length)/i,
  /context[ _](length|window|size)[ _](has been |is )?(exceed|overflow)|exceed_context_size|overflows the context/i,
  /maximum (context|prompt|model|input) length|maximum number of tokens allowed|max_(model|seq)_len/i,
  /(input|prompt) (length|tokens?|token count).{0,40}exceeds?|prompt exceeds max|range of input length/i,
  /reduce the length of the messages|exceeded model token limit|`inputs` tokens \+ `max_new_tokens`/i,
  /context (the )?overflows|context length of only|tokens in the prompt cannot exceed/i,
  /too many input tokens|reduce the input token count|exceed max message tokens|max_prompt_tokens_exceeded/i,
  /`inputs` must have less than|configured context size is|supports only \d+k context|tokens_limit_reached/i,
  // vLLM works out its default cap as the context less the prompt.
  /max_tokens must be at least 1, got -\d\d/,
];
/** A limit on tokens in a minute, which some providers word as they do an overflow. */
const RATE_LIMIT = /rate.?limit|per min/i;

/** An error inside a stream has no HTTP status, so its type stands in for one. */
const STATUS_OF_TYPE: readonly (readonly [RegExp, number])[] = [
  [/overloaded/, 529],
  [/rate_limit|insufficient_quota/, 429],
  [/authentication|invalid_api_key/, 401],
  [/invalid_|context_length|image|_policy|data_residency/, 400],
  [/billing/, 402],
  [/permission/, 403],
  [/not_found/, 404],
  [/request_too_large/, 413],
  [/timeout/, 504],
];

const CODE_OF_STATUS: Readonly<Record<number, FaultCode>> = {
  400: "invalid_request",
  404: "model_not_found",
  413: "too_large",
  422: "invalid_request",
  429: "rate_limited",
  503: "overloaded",
  504: "timeout",
  529: "overloaded",
};

const isOverflow = (said: string) => !RATE_LIMIT.test(said) && OVERFLOWS.some((wording) => wording.test(said));

const MESSAGE_LENGTH = 2000;

/** Reads a provider's error, which nearly all of them spell `{error: {message, type or code}}`. */
export function upstreamFault(
  dialect: DialectName,
  body: unknown,
  http?: Pick<Fault, "status" | "retryAfterMs" | "noRetry">,
) {
  // Gemini wraps its error in an array.
  const outer = objectOf(Array.isArray(body) ? body[0] : body);
  const error = isObject(outer.error) ? outer.error : outer;
  const said = [error.message, error.error, error.detail, gistOfPage(body), body].find(
    (value) => typeof value === "string" && value,
  );
  const message = `${said ?? JSON.stringify(body) ?? "no reason given"}${relayedIn(error)}`.slice(0, MESSAGE_LENGTH);
  const kind = [error.type, error.code].filter((value) => typeof value === "string").join(" ");
  const numbered = Number.isInteger(error.code) && Number(error.code) >= 400 && Number(error.code) < 600;
  const status =
    http?.status ?? (numbered ? Number(error.code) : (STATUS_OF_TYPE.find(([type]) => type.test(kind))?.[1] ?? 502));
  const overflows = status !== 429 && isOverflow(`${kind} ${message}`);
  return new Fault(overflows ? "context_overflow" : (CODE_OF_STATUS[status] ?? "upstream_error"), message, {
    status: status >= 400 ? status : 502,
    retryAfterMs: http?.retryAfterMs ?? retryDelayIn(error.details),
    noRetry: http?.noRetry,
    wire: error === outer ? undefined : { dialect, json: error },
  });
}

/** OpenRouter says only "Provider returned error", and puts that provider's words in `metadata.raw`. */
function relayedIn({ metadata }: JsonObject): string {
  const { raw } = objectOf(metadata);
  return raw ? `: ${stringOf(raw) ?? JSON.stringify(raw)}` : "";
}

/** A proxy or a web server in the way answers with a page, which says what happened in its title or its one message. */
function gistOfPage(body: unknown): string | undefined {
  if (typeof body !== "string" || !/^\s*<(?:!doctype|html|head|body)/i.test(body)) return undefined;
  const headings = body.matchAll(/<(?:title|h1|pre)\b[^<>]*>([^<]+)/gi);
  const texts = new Set(Array.from(headings, ([, text = ""]) => text.replace(/\s+/g, " ").trim()).filter(Boolean));
  return `it answered with a web page: ${[...texts].slice(0, 3).join(": ") || "untitled"}`;
}

/** Google sends no `retry-after`. One of the error's details has the wait, as in "12.5s". */
function retryDelayIn(details: unknown): number | undefined {
  const waits = [details].flat().map((detail) => Number.parseFloat(stringOf(objectOf(detail).retryDelay) ?? "") * 1000);
  return waits.find((wait) => Number.isFinite(wait) && wait >= 0);
}
