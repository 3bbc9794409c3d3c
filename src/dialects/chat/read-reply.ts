import * as z from "zod";
import { anObject, check } from "../../core/check.ts";
import type { Ending, Reply } from "../../core/events.ts";
import { extend } from "../../core/extend.ts";
import { isObject, type JsonObject, objectOf, otherFields } from "../../core/json.ts";
import type { ModelRequest } from "../../core/request.ts";
import type { Reasoning, Text } from "../../core/transcript.ts";
import { wireIn } from "../../core/wire.ts";
import type { StreamReader } from "../dialect.ts";
import { withArguments } from "../openai.ts";
import type { PartStream } from "../part-stream.ts";
import { eventData } from "../sse.ts";
import { upstreamFault } from "../upstream-fault.ts";
import { laterUsage, servedAt } from "../usage.ts";
import { CallDrafts } from "./call-drafts.ts";
import { readStop, readUsage } from "./ending.ts";
import { deltaText, REASONING_FIELDS, readAssistant, wired } from "./read-message.ts";

const reply = z.object({ choices: z.tuple([anObject], z.unknown()) });

/** Private fields of an assistant message that its provider wants back. */
const PRIVATE_FIELDS = ["reasoning_details", "extra_content"];
const DELTA_FIELDS = new Set(["role", "content", "refusal", "tool_calls", "consultations", ...REASONING_FIELDS]);
const DELTA_FIELDS_WITH_FUNCTION_CALL = new Set([...DELTA_FIELDS, "function_call"]);
const CHOICE_FIELDS = new Set(["index", "delta", "finish_reason", "native_finish_reason"]);

function endingOf(envelope: JsonObject, choice: JsonObject, message: JsonObject, refused: boolean): Ending {
  const stop = readStop(choice.finish_reason);
  const sealed = Object.fromEntries(
    PRIVATE_FIELDS.filter((field) => message[field]).map((field) => [field, message[field]]),
  );
  return {
    stop: refused ? "refusal" : stop,
    usage: servedAt(envelope.service_tier, readUsage(envelope.usage)),
    sealed: wired(sealed),
    wire: { dialect: "chat", json: envelope, container: choice },
  };
}

/** Some servers answer `tools` with the older `function_call`. A client that sent `functions` wants that as it is. */
const expectsToolCalls = (request?: ModelRequest): boolean =>
  Boolean(request?.tools.length) && !wireIn("chat", request)?.json.functions;

/** The choice, with any `function_call` as a tool call. A server that sends both means the same call. */
function withToolCalls(choice: JsonObject): JsonObject {
  const { function_call: called, ...message } = objectOf(choice.message);
  if (!objectOf(called).name) return choice;
  const tool_calls = hasToolCalls(message) ? message.tool_calls : [{ type: "function", function: called }];
  return { ...choice, message: { ...message, tool_calls } };
}

const hasToolCalls = (json: JsonObject): json is JsonObject & { tool_calls: unknown[] } =>
  Array.isArray(json.tool_calls) && json.tool_calls.length > 0;

export function readReply(body: JsonObject, request?: ModelRequest): Reply {
  if (body.error) throw upstreamFault("chat", body);
  const [first] = check(reply, body).choices;
  const choice = expectsToolCalls(request) ? withToolCalls(first) : first;
  if (choice.error) throw upstreamFault("chat", choice);
  // Gemini leaves the message out when a filter or the output cap stopped it before it began.
  const cut = ["refusal", "length"].includes(readStop(choice.finish_reason));
  const message = check(anObject, cut ? (choice.message ?? {}) : choice.message, "choices.0.message");
  const parts = readAssistant(message, "choices.0.message")
    .filter((part) => part.kind !== "advice")
    .map(withArguments);
  return extend(endingOf(body, choice, message, Boolean(message.refusal)), { parts });
}

export class ChatStreamReader implements StreamReader {
  readonly #parts: PartStream;
  readonly #readsFunctionCall: boolean;
  readonly #calls: CallDrafts;
  readonly #sealed: Record<string, unknown> = {};
  readonly #details: Record<string, unknown>[] = [];
  #envelope?: JsonObject;
  #finished?: JsonObject;
  #refused = false;
  #done = false;
  /** The text or thinking being written, under the name of its delta field. */
  #prose?: { readonly field: string; readonly part: Text | Reasoning };
  /** The latest piece of thinking that came as a part of `content`, as Mistral's does. */
  #thinkingPart?: JsonObject;

  constructor(parts: PartStream, request?: ModelRequest) {
    this.#parts = parts;
    this.#readsFunctionCall = expectsToolCalls(request);
    this.#calls = new CallDrafts(parts);
  }

  read(data: string): void {
    this.#done ||= data === "[DONE]";
    if (data === "[DONE]") return;
    const chunk = eventData(data);
    if (chunk.error) throw upstreamFault("chat", chunk);
    const choices = Array.isArray(chunk.choices) ? chunk.choices : [];
    // Azure opens with a chunk that has no choices and an empty id.
    if (!this.#envelope && choices.length) {
      this.#envelope = chunk;
      this.#parts.emit({ type: "start", wire: wired(chunk) });
    }
    for (const choice of choices) this.#readChoice(objectOf(choice));
    // Kimi puts usage in the choice, and Groq in a field of its own.
    const usage = chunk.usage ?? this.#finished?.usage ?? objectOf(chunk.x_groq).usage;
    if (this.#finished || usage)
      this.#envelope = { ...this.#envelope, ...chunk, usage: laterUsage(this.#envelope?.usage, usage) };
  }

  end(): Ending | undefined {
    // Some servers give no finish_reason. A proxy may send [DONE] after a break, but has no usage to send then.
    this.#finished ??= this.#done && readUsage(this.#envelope?.usage)?.output ? {} : undefined;
    if (!this.#finished || !this.#envelope) return undefined;
    this.#calls.closeAll();
    this.#closeProse();
    return endingOf(this.#envelope, { ...this.#finished, delta: undefined }, this.#sealed, this.#refused);
  }

  #closeProse(): void {
    if (!this.#prose) return;
    const text = this.#parts.textOf("prose") ?? "";
    const wire =
      this.#prose.field === "thinking"
        ? wired({ ...this.#thinkingPart, thinking: [{ type: "text", text }] })
        : this.#prose.part.wire;
    this.#parts.close("prose", extend(this.#prose.part, { text, wire }));
    this.#prose = undefined;
  }

  #write(field: string, text: string): void {
    if (!text) return;
    if (this.#prose?.field !== field) {
      this.#closeProse();
      const thought = field !== "content" && field !== "refusal";
      this.#refused ||= field === "refusal";
      const part = thought
        ? ({ kind: "reasoning", text: "", wire: wired(field === "thinking" ? {} : { field }) } as const)
        : ({ kind: "text", text: "", refusal: field === "refusal" || undefined } as const);
      this.#prose = { field, part };
      this.#parts.open("prose", part);
    }
    this.#parts.append("prose", text);
  }

  #writeContentPart(piece: JsonObject) {
    if (piece.type !== "thinking") return this.#write("content", deltaText(piece.text));
    this.#write("thinking", deltaText(piece.thinking));
    this.#thinkingPart = piece;
  }

  #readChoice(choice: JsonObject) {
    if (choice.error) throw upstreamFault("chat", choice);
    if (choice.index) return this.#parts.emit({ type: "raw", wire: wired(choice) });
    const delta = objectOf(choice.delta);
    const field = delta.reasoning_content ? "reasoning_content" : "reasoning";
    this.#write(field, deltaText(delta[field]));
    if (Array.isArray(delta.content)) for (const piece of delta.content.filter(isObject)) this.#writeContentPart(piece);
    else this.#write("content", deltaText(delta.content));
    this.#write("refusal", deltaText(delta.refusal));
    if (hasToolCalls(delta)) {
      this.#closeProse();
      for (const fragment of delta.tool_calls) this.#calls.add(objectOf(fragment));
    }
    if (this.#readsFunctionCall && isObject(delta.function_call)) this.#calls.addFunctionCall(delta.function_call);
    if (choice.finish_reason) this.#finished = choice;
    const inDelta = otherFields(delta, this.#readsFunctionCall ? DELTA_FIELDS_WITH_FUNCTION_CALL : DELTA_FIELDS);
    const inChoice = otherFields(choice, CHOICE_FIELDS);
    if (!inDelta && !inChoice) return;
    if (delta.extra_content) this.#sealed.extra_content = delta.extra_content;
    if (Array.isArray(delta.reasoning_details))
      this.#sealed.reasoning_details = addDetails(this.#details, delta.reasoning_details);
    this.#parts.emit({
      type: "raw",
      wire: wired({ index: 0, ...inChoice, delta: inDelta ?? {}, finish_reason: null }),
    });
  }
}

/** OpenRouter streams each entry of `reasoning_details` in fragments, and wants it back whole. */
function addDetails(details: Record<string, unknown>[], fragments: readonly unknown[]) {
  for (const fragment of fragments.filter(isObject)) {
    const last = details.at(-1);
    if (!last || last.type !== fragment.type || last.index !== fragment.index || "data" in fragment) {
      details.push({ ...fragment });
      continue;
    }
    for (const [field, value] of Object.entries(fragment)) {
      if (field === "text" || field === "summary") last[field] = deltaText(last[field]) + deltaText(value);
      else if (value) last[field] = value;
    }
  }
  return details;
}
