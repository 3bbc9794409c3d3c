import type { JsonObject } from "../core/json.ts";
import { type Headers, isFunction, type ModelRequest } from "../core/request.ts";
import { type Message, type Part, textOf } from "../core/transcript.ts";
import type { DialectName } from "../core/wire.ts";

/** A request that the scripted provider received, the same to read in every dialect. */
export type Seen = {
  readonly dialect: DialectName;
  readonly model: string;
  readonly path: string;
  readonly headers: Headers;
  readonly body: JsonObject;
  /** The names of the functions offered. */
  readonly tools: readonly string[];
  /** `auto`, `none`, `required`, or the name of a forced tool. */
  readonly toolChoice: string;
  /** The prompt in order. `text` is a call's arguments, or a result's text. */
  readonly parts: readonly { role: Message["role"]; kind: Part["kind"]; text: string; id?: string; name?: string }[];
  /** The text of each tool result. */
  readonly results: readonly string[];
  /** Whether this text is anywhere in the request. */
  has(text: string): boolean;
  /** Resolves when the exchange is over: true if the whole reply was sent, false if the caller left first. */
  readonly finished: Promise<boolean>;
};

function plain(part: Part) {
  if (part.kind === "call") return { text: part.arguments, id: part.id, name: part.name };
  if (part.kind === "result") return { text: textOf(part.content, "\n"), id: part.callId };
  return { text: ("text" in part && part.text) || "" };
}

export function describeRequest(
  request: ModelRequest,
  raw: string,
): Pick<Seen, "model" | "tools" | "toolChoice" | "parts" | "results" | "has"> {
  const { model, tools, toolChoice, messages } = request;
  const parts = messages.flatMap(({ role, parts }) => parts.map((part) => ({ role, kind: part.kind, ...plain(part) })));
  return {
    model,
    tools: tools.filter(isFunction).map((tool) => tool.name),
    toolChoice: toolChoice?.mode === "tool" ? toolChoice.name : (toolChoice?.mode ?? "auto"),
    parts,
    results: parts.filter((part) => part.kind === "result").map((part) => part.text),
    has: (text) => raw.includes(JSON.stringify(text).slice(1, -1)),
  };
}
