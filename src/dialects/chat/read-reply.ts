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

export function readStream(parts: PartStream, request?: ModelRequest): StreamReader {
  const readsFunctionCall = expectsToolCalls(request);
  const calls = new CallDrafts(parts);
  const sealed: Record<string, unknown> = {};
  const details: Record<string, unknown>[] = [];
  let envelope: JsonObject | undefined;
  let finished: JsonObject | undefined;
  let refused = false;
  let done = false;
  /** The text or thinking being written, under the name of its delta field. */
  let prose: { readonly field: string; readonly part: Text | Reasoning } | undefined;
  /** The latest piece of thinking that came as a part of `content`, as Mistral's does. */
  let thinkingPart: JsonObject | undefined;

  function closeProse() {
    if (!prose) return;
    const text = parts.textOf("prose") ?? "";
    const wire =
      prose.field === "thinking" ? wired({ ...thinkingPart, thinking: [{ type: "text", text }] }) : prose.part.wire;
    parts.close("prose", extend(prose.part, { text, wire }));
    prose = undefined;
  }

  function write(field: string, text: string) {
    if (!text) return;
    if (prose?.field !== field) {
      closeProse();
      const thought = field !== "content" && field !== "refusal";
      refused ||= field === "refusal";
      const part = thought
        ? ({ kind: "reasoning", text: "", wire: wired(field === "thinking" ? {} : { field }) } as const)
        : ({ kind: "text", text: "", refusal: field === "refusal" || undefined } as const);
      prose = { field, part };
      parts.open("prose", part);
    }
    parts.append("prose", text);
  }

  function writeContentPart(piece: JsonObject) {
    if (piece.type !== "thinking") return write("content", deltaText(piece.text));
    write("thinking", deltaText(piece.thinking));
    thinkingPart = piece;
  }

  function readChoice(choice: JsonObject) {
    if (choice.error) throw upstreamFault("chat", choice);
    if (choice.index) return parts.emit({ type: "raw", wire: wired(choice) });
    const delta = objectOf(choice.delta);
    const field = delta.reasoning_content ? "reasoning_content" : "reasoning";
    write(field, deltaText(delta[field]));
    if (Array.isArray(delta.content)) delta.content.filter(isObject).forEach(writeContentPart);
    else write("content", deltaText(delta.content));
    write("refusal", deltaText(delta.refusal));
    if (hasToolCalls(delta)) {
      closeProse();
      for (const fragment of delta.tool_calls) calls.add(objectOf(fragment));
    }
    if (readsFunctionCall && isObject(delta.function_call)) calls.addFunctionCall(delta.function_call);
    if (choice.finish_reason) finished = choice;
    const inDelta = otherFields(delta, readsFunctionCall ? DELTA_FIELDS_WITH_FUNCTION_CALL : DELTA_FIELDS);
    const inChoice = otherFields(choice, CHOICE_FIELDS);
    if (!inDelta && !inChoice) return;
    if (delta.extra_content) sealed.extra_content = delta.extra_content;
    if (Array.isArray(delta.reasoning_details)) sealed.reasoning_details = addDetails(details, delta.reasoning_details);
    parts.emit({ type: "raw", wire: wired({ index: 0, ...inChoice, delta: inDelta ?? {}, finish_reason: null }) });
  }

  return {
    read(data) {
      done ||= data === "[DONE]";
      if (data === "[DONE]") return;
      const chunk = eventData(data);
      if (chunk.error) throw upstreamFault("chat", chunk);
      const choices = Array.isArray(chunk.choices) ? chunk.choices : [];
      // Azure opens with a chunk that has no choices and an empty id.
      if (!envelope && choices.length) {
        envelope = chunk;
        parts.emit({ type: "start", wire: wired(chunk) });
      }
      for (const choice of choices) readChoice(objectOf(choice));
      // Kimi puts usage in the choice, and Groq in a field of its own.
      const usage = chunk.usage ?? finished?.usage ?? objectOf(chunk.x_groq).usage;
      if (finished || usage) envelope = { ...envelope, ...chunk, usage: laterUsage(envelope?.usage, usage) };
    },
    end() {
      // Some servers give no finish_reason. A proxy may send [DONE] after a break, but has no usage to send then.
      finished ??= done && readUsage(envelope?.usage)?.output ? {} : undefined;
      if (!finished || !envelope) return undefined;
      calls.closeAll();
      closeProse();
      return endingOf(envelope, { ...finished, delta: undefined }, sealed, refused);
    },
  };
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
