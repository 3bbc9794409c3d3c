import { parseExact, stringifyExact } from "../core/exact-json.ts";
import { extend } from "../core/extend.ts";
import { isObject, type JsonObject, parseJson } from "../core/json.ts";
import { isFunction, type ModelRequest, type Tool } from "../core/request.ts";
import { type Media, type Message, type Part, text } from "../core/transcript.ts";
import { isSameList } from "../reuse/lasting.ts";
import { MASK } from "./redact.ts";
import type { Redactor } from "./redactor.ts";

const LONGEST_NAMED_SECRET = 8192;

/**
 * The request with its messages and tool descriptions masked. What holds no secret stays the same object. What does
 * loses its `wire`, which has the original.
 */
export const maskRequest = (request: ModelRequest, redact: Redactor): ModelRequest => ({
  ...request,
  messages: request.messages.map((message) => maskMessage(message, redact)),
  tools: request.tools.map((tool) => maskTool(tool, redact)),
});

/** The content of an attached text file. Left in base64, it could be neither masked nor clipped. */
export function attachedText({ source }: Media): string | undefined {
  const isText = "base64" in source && /^text\/|[/+](?:json|xml|yaml)$/.test(source.mediaType);
  return isText ? Buffer.from(source.base64, "base64").toString() : undefined;
}

function maskMessage(message: Message, redact: Redactor): Message {
  const parts = message.parts.map((part) => maskPart(part, redact));
  return isSameList(parts, message.parts) ? message : { ...message, parts, wire: undefined };
}

export function maskPart(part: Part, redact: Redactor): Part {
  /** The part itself if `original` holds no secret, and otherwise the masked text in its place. */
  const orMasked = (original: string): Part => {
    const masked = redact(original);
    return masked === original ? part : extend(text(masked), { cache: part.cache });
  };
  switch (part.kind) {
    case "text":
      return orMasked(part.text);
    case "opaque":
      return orMasked(part.text ?? JSON.stringify(part.wire?.json ?? {}));
    case "call": {
      const input = parseJson(part.arguments);
      const masked = isObject(input) ? maskInput(input, redact) : redact(part.arguments);
      if (masked === input || masked === part.arguments) return part;
      return { ...part, arguments: typeof masked === "string" ? masked : stringifyExact(masked), wire: undefined };
    }
    case "result": {
      const content = part.content.map((inner) => maskPart(inner, redact));
      return isSameList(content, part.content) ? part : { ...part, content, wire: undefined };
    }
    case "image":
    case "file": {
      const attached = attachedText(part);
      const shown = attached === undefined ? part : orMasked(attached);
      return shown === part ? maskAddress(part, redact) : shown;
    }
    case "advice":
      return part.outcome.status === "ok" ? orMasked(part.outcome.advice) : part;
    // Thinking is signed, and goes back only to the provider that wrote it. The other two hold only names.
    case "reasoning":
    case "reference":
    case "consult":
      return part;
  }
}

function maskAddress(media: Media, redact: Redactor): Part {
  const { kind, source, filename, cache } = media;
  if ("url" in source && redact(source.url) !== source.url)
    return { ...text(`[${kind} left out: its address holds a credential]`), cache };
  const name = filename && redact(filename);
  return name === filename ? media : { ...media, filename: name, wire: undefined };
}

function maskTool(tool: Tool, redact: Redactor): Tool {
  if (!isFunction(tool)) return tool;
  const shown = { description: tool.description, schema: tool.schema };
  const masked = maskJson(shown, redact);
  return masked === shown ? tool : { ...tool, ...masked, wire: undefined };
}

/** A call's input, where a secret may also be known by its neighbour, as in `["--password", "…"]` and `{name, value}`. */
function maskInput(input: JsonObject, redact: Redactor): JsonObject {
  const byField = maskJson(input, redact);
  const json = stringifyExact(byField);
  const masked = redact(json);
  const whole = masked === json ? undefined : parseJson(masked);
  return isObject(whole) ? whole : byField;
}

/** Masks each string or number beside its key, which is often all that marks it as a secret. The same object if it has none. */
function maskJson<T extends JsonObject>(json: T, redact: Redactor): T {
  let changed = false;
  const masked = stringifyExact(json, undefined, (key, value) => {
    if (typeof value !== "string" && typeof value !== "number") return value;
    const shown = maskField(key, String(value), redact);
    if (shown === String(value)) return value;
    changed = true;
    return shown;
  });
  return changed ? (parseExact(masked) as T) : json;
}

/** Masks the value of a field, such as `hunter2` under the name `password`. */
export function maskField(name: string, value: string, redact: Redactor): string {
  if (value.length > LONGEST_NAMED_SECRET || value.includes("\n")) return redact(value);
  const [opening, pair] = [`${JSON.stringify(name)}: `, `${JSON.stringify(name)}: ${JSON.stringify(redact(value))}`];
  const masked = parseJson(redact(pair).slice(opening.length));
  return typeof masked === "string" ? masked : MASK;
}
