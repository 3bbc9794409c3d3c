import { advisorResult } from "../../core/advisors.ts";
import type { Reply, ReplyEvent } from "../../core/events.ts";
import { type JsonObject, objectOf, otherFields } from "../../core/json.ts";
import { isCall, isText, type Part, replyText } from "../../core/transcript.ts";
import { overlay, type Wired, wireIn } from "../../core/wire.ts";
import type { ReplyContext, StreamWriter } from "../dialect.ts";
import { writeFault } from "../openai.ts";
import { dataEvent } from "../sse.ts";
import { CALL_FIELDS } from "./call-drafts.ts";
import { writeStop, writeUsage } from "./ending.ts";
import { reasoningField, writeCall, writeReasoning } from "./write-message.ts";

const envelope = ({ id, at, request }: ReplyContext, object: string, source: Wired | undefined) => ({
  id: id.replace(/^turn_/, "chatcmpl-"),
  created: Math.floor(at / 1000),
  ...wireIn("chat", source)?.json,
  object,
  model: request.model,
  choices: undefined,
  usage: undefined,
});

const isRefusal = (part: Part) => isText(part) && part.refusal === true;

function writeConsultations(parts: readonly Part[]) {
  const results = parts.flatMap((part) => (part.kind === "advice" ? [advisorResult(part.outcome, part.name)] : []));
  return results.length ? results : undefined;
}

export function writeAssistantReply(reply: Reply): JsonObject {
  const { parts } = reply;
  const carried = wireIn("chat", reply)?.container?.message;
  const calls = parts.filter(isCall).map((call) => writeCall(call));
  const { content: sent } = objectOf(carried);
  const usualBlank = calls.length || parts.some(isRefusal) ? null : "";
  const blank = sent === "" || sent === null ? sent : usualBlank;
  return overlay(carried ? objectOf(carried) : { refusal: null }, {
    role: "assistant",
    content: replyText(parts.filter((part) => !isRefusal(part))) || blank,
    refusal: replyText(parts.filter(isRefusal)) || undefined,
    ...writeReasoning(parts),
    tool_calls: calls.length ? calls : undefined,
    consultations: writeConsultations(parts),
  });
}

export function writeReply(reply: Reply, context: ReplyContext): JsonObject {
  const wire = wireIn("chat", reply);
  const finish_reason = writeStop(reply, reply.parts.some(isRefusal));
  const choice = {
    index: 0,
    ...(wire?.container ?? { logprobs: null }),
    message: writeAssistantReply(reply),
    finish_reason,
  };
  const others = Array.isArray(wire?.json.choices) ? wire.json.choices.slice(1) : [];
  return {
    ...envelope(context, "chat.completion", reply),
    choices: [choice, ...others],
    usage: writeUsage(reply.usage),
  };
}

const CHUNK_TAIL = ',"finish_reason":null}]}\n\n';

export function writeStream(context: ReplyContext): StreamWriter {
  let head: JsonObject | undefined;
  /** Every chunk's JSON, as far as its choices. */
  let chunkHead = "";
  /** The JSON that goes before and after each piece of the open part's text, to make a delta of it. */
  let around: readonly [string, string] = ["", ""];
  let calls = 0;
  let hasShownThinking = false;
  /** The fields that the open call has sent. Clients join repeated strings, so none may be sent twice. */
  let sentFields = CALL_FIELDS;

  const deltaChunk = (delta: string) => `${chunkHead}{"index":0,"delta":${delta}${CHUNK_TAIL}`;
  const chunk = (delta: JsonObject) => start() + deltaChunk(JSON.stringify(delta));

  function start(source?: Wired): string {
    if (head) return "";
    const named = (from?: Wired) => envelope(context, "chat.completion.chunk", from);
    // OpenAI's SDK takes no usage from a chunk whose id is empty, as Snowflake's are.
    head = source?.wire?.json.id === "" ? { ...named(source), id: named().id } : named(source);
    chunkHead = `data: ${JSON.stringify(head).slice(0, -1)},"choices":[`;
    return deltaChunk('{"role":"assistant","content":""}');
  }

  function open(part: Part): string {
    if (part.kind === "call") {
      const [type, field] = part.form === "custom" ? ["custom", "input"] : ["function", "arguments"];
      around = [`{"tool_calls":[{"index":${calls},"${type}":{"${field}":`, "}}]}"];
      const call = { ...writeCall(part, ""), index: calls };
      sentFields = new Set([...CALL_FIELDS, ...Object.keys(call)]);
      return chunk({ tool_calls: [call] });
    }
    if (part.kind !== "text" && part.kind !== "reasoning") return start();
    const field = part.kind === "text" ? (part.refusal ? "refusal" : "content") : reasoningField(part);
    around = [`{"${field}":`, "}"];
    const resumes = part.kind === "text" ? part.resumes : hasShownThinking;
    return resumes ? chunk({ [field]: "\n\n" }) : start();
  }

  function close(part: Part): string {
    hasShownThinking ||= part.kind === "reasoning" && part.text !== "";
    if (part.kind !== "call") return "";
    const index = calls++;
    // A signature may have arrived after the call began.
    const late = otherFields(wireIn("chat", part)?.json ?? {}, sentFields);
    return late ? chunk({ tool_calls: [{ index, ...late }] }) : "";
  }

  function write(event: ReplyEvent): string {
    switch (event.type) {
      case "delta":
        return deltaChunk(around[0] + JSON.stringify(event.text) + around[1]);
      case "start":
        return start(event);
      case "open":
        return open(event.part);
      case "close":
        return close(event.part);
      case "raw":
        return event.wire.dialect === "chat" ? `${start()}${chunkHead}${JSON.stringify(event.wire.json)}]}\n\n` : "";
      case "advising":
        return chunk({ advice: { name: event.name, text: event.text } });
    }
  }

  function end(reply: Reply): string {
    const opening = start();
    const wire = wireIn("chat", reply);
    const last = { ...envelope(context, "chat.completion.chunk", reply), id: head?.id, created: head?.created };
    const choice = {
      index: 0,
      delta: { consultations: writeConsultations(reply.parts) },
      finish_reason: writeStop(reply, reply.parts.some(isRefusal)),
      native_finish_reason: wire?.container?.native_finish_reason,
    };
    const wantsUsage = objectOf(context.request.wire?.json.stream_options).include_usage;
    const usage = wantsUsage ? dataEvent({ ...last, choices: [], usage: writeUsage(reply.usage) }) : "";
    return `${opening}${dataEvent({ ...last, choices: [choice] })}${usage}data: [DONE]\n\n`;
  }

  // A comment is the only heartbeat that every Chat SDK ignores.
  return { write, end, heartbeat: () => ": keepalive\n\n", fail: (fault) => dataEvent(writeFault(fault)) };
}
