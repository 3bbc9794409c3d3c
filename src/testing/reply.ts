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
  /** A Messages block or a Responses item, sent as it is. */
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

function partOf(part: ScriptedPart, dialect: DialectName, issuer: string): Part {
  if (typeof part === "string") return text(part);
  if ("raw" in part) return { kind: "opaque", label: "raw", wire: { dialect, json: part.raw } };
  if ("call" in part) {
    const { call: name, input = {}, id = freshId(dialect === "messages" ? "toolu" : "call") } = part;
    return { kind: "call", id, name, arguments: typeof input === "string" ? input : JSON.stringify(input) };
  }
  const { thought } = part;
  const seal = sealOf(issuer, thought);
  const json = {
    messages: { type: "thinking", thinking: thought, signature: seal },
    chat: { field: "reasoning_content" },
    responses: {
      type: "reasoning",
      id: freshId("rs"),
      summary: [{ type: "summary_text", text: thought }],
      encrypted_content: seal,
    },
  }[dialect];
  return { kind: "reasoning", text: thought, wire: { dialect, json } };
}

export function render(scripted: ScriptedReply, dialect: DialectName, issuer: string, input: number): Reply {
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
export const piecemeal = ({ parts, usage }: Reply): ReplyEvent[] => [
  { type: "start", usage: usage && { ...usage, output: 1 } },
  ...parts
    .flatMap(eventsOf)
    .flatMap((event): ReplyEvent[] =>
      event.type === "delta" ? (event.text.match(/.{1,8}/gsu) ?? []).map((text) => ({ type: "delta", text })) : [event],
    ),
];
