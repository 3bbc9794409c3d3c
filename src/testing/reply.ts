import { randomUUID } from "node:crypto";
import { eventsOf, type Reply, type ReplyEvent, type Stop } from "../core/events.ts";
import type { JsonObject } from "../core/json.ts";
import { isCall, type Part, text } from "../core/transcript.ts";
import { NO_TOKENS, type Tokens } from "../core/usage.ts";
import type { DialectName } from "../core/wire.ts";
import { sealOf } from "./rules.ts";

export type ScriptedPart =
  /** Text. */
  | string
  /** Thinking, which is sealed as the dialect seals it. */
  | { readonly thought: string }
  /** A tool call. A string `input` is sent as it is, valid or not. */
  | { readonly call: string; readonly input?: unknown; readonly id?: string }
  /** A Messages block, a Responses item or a Gemini part, sent as it is. */
  | { readonly raw: JsonObject };

export type ScriptedReply = {
  readonly parts?: readonly ScriptedPart[];
  readonly stop?: Stop;
  /** By default, estimated from the text. */
  readonly usage?: Partial<Tokens>;
  /** Waits this many milliseconds, or for this promise, before answering. */
  readonly wait?: number | Promise<unknown>;
  /** Breaks the connection once this many pieces of text are sent. */
  readonly cutAfter?: number;
  /** An error status, with `message` as its text. */
  readonly status?: number;
  readonly message?: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** The whole response in place of a rendered one: a JSON value, or the chunks of an event stream. */
  readonly json?: unknown;
  readonly chunks?: Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>;
};

export type Scripted = string | readonly ScriptedPart[] | ScriptedReply;

export const asReply = (scripted: Scripted): ScriptedReply =>
  typeof scripted === "string"
    ? { parts: [scripted] }
    : Array.isArray(scripted)
      ? { parts: scripted }
      : (scripted as ScriptedReply);

const freshId = (prefix: string) => `${prefix}_${randomUUID().slice(24)}`;

/** How a provider of each dialect names a call, and seals a thought or a call. */
type Marks = {
  readonly callPrefix: string;
  thought(text: string, seal: string): JsonObject;
  call?(seal: string): JsonObject;
};

const MARKS: Record<DialectName, Marks> = {
  messages: { callPrefix: "toolu", thought: (thinking, signature) => ({ type: "thinking", thinking, signature }) },
  chat: { callPrefix: "call", thought: () => ({ field: "reasoning_content" }) },
  responses: {
    callPrefix: "call",
    thought: (text, encrypted_content) => ({
      type: "reasoning",
      id: freshId("rs"),
      summary: [{ type: "summary_text", text }],
      encrypted_content,
    }),
  },
  gemini: {
    callPrefix: "call",
    thought: (_, thoughtSignature) => ({ thoughtSignature }),
    call: (thoughtSignature) => ({ thoughtSignature }),
  },
};

function partOf(part: ScriptedPart, dialect: DialectName, issuer: string): Part {
  const marks = MARKS[dialect];
  if (typeof part === "string") return text(part);
  if ("raw" in part) return { kind: "opaque", label: "raw", wire: { dialect, json: part.raw } };
  if ("call" in part) {
    const { call: name, input = {}, id = freshId(marks.callPrefix) } = part;
    const wire = marks.call && { dialect, json: marks.call(sealOf(issuer, name)) };
    return { kind: "call", id, name, arguments: typeof input === "string" ? input : JSON.stringify(input), wire };
  }
  const { thought } = part;
  return { kind: "reasoning", text: thought, wire: { dialect, json: marks.thought(thought, sealOf(issuer, thought)) } };
}

export function renderReply(scripted: ScriptedReply, dialect: DialectName, issuer: string, input: number): Reply {
  const parts = (scripted.parts ?? []).map((part) => partOf(part, dialect, issuer));
  const usage = {
    ...NO_TOKENS,
    input,
    output: Math.ceil(JSON.stringify(scripted.parts ?? "").length / 4),
    ...scripted.usage,
  };
  return { parts, usage, stop: scripted.stop ?? (parts.some(isCall) ? "tools" : "end") };
}

/** The reply's events, with its text in small pieces. */
export const eventsInPieces = ({ parts, usage }: Reply): ReplyEvent[] => [
  { type: "start", usage: usage && { ...usage, output: 1 } },
  ...parts
    .flatMap(eventsOf)
    .flatMap((event): ReplyEvent[] =>
      event.type === "delta" ? (event.text.match(/.{1,8}/gsu) ?? []).map((text) => ({ type: "delta", text })) : [event],
    ),
];
