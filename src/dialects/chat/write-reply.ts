import { advisorResult } from "../../core/advisors.ts";
import type { Reply, ReplyEvent } from "../../core/events.ts";
import type { Fault } from "../../core/fault.ts";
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

export class ChatStreamWriter implements StreamWriter {
  readonly #context: ReplyContext;
  #head?: JsonObject;
  /** Every chunk's JSON, as far as its choices. */
  #chunkHead = "";
  /** The JSON that goes before and after each piece of the open part's text, to make a delta of it. */
  #around: readonly [string, string] = ["", ""];
  #calls = 0;
  #hasShownThinking = false;
  /** The fields that the open call has sent. Clients join repeated strings, so none may be sent twice. */
  #sentFields = CALL_FIELDS;

  constructor(context: ReplyContext) {
    this.#context = context;
  }

  write(event: ReplyEvent): string {
    switch (event.type) {
      case "delta":
        return this.#deltaChunk(this.#around[0] + JSON.stringify(event.text) + this.#around[1]);
      case "start":
        return this.#start(event);
      case "open":
        return this.#open(event.part);
      case "close":
        return this.#close(event.part);
      case "raw":
        return event.wire.dialect === "chat"
          ? `${this.#start()}${this.#chunkHead}${JSON.stringify(event.wire.json)}]}\n\n`
          : "";
      case "advising":
        return this.#chunk({ advice: { name: event.name, text: event.text } });
    }
  }

  end(reply: Reply): string {
    const opening = this.#start();
    const wire = wireIn("chat", reply);
    const last = {
      ...envelope(this.#context, "chat.completion.chunk", reply),
      id: this.#head?.id,
      created: this.#head?.created,
    };
    const choice = {
      index: 0,
      delta: { consultations: writeConsultations(reply.parts) },
      finish_reason: writeStop(reply, reply.parts.some(isRefusal)),
      native_finish_reason: wire?.container?.native_finish_reason,
    };
    const wantsUsage = objectOf(this.#context.request.wire?.json.stream_options).include_usage;
    const usage = wantsUsage ? dataEvent({ ...last, choices: [], usage: writeUsage(reply.usage) }) : "";
    return `${opening}${dataEvent({ ...last, choices: [choice] })}${usage}data: [DONE]\n\n`;
  }

  heartbeat(): string {
    return ": keepalive\n\n";
  }

  fail(fault: Fault): string {
    return dataEvent(writeFault(fault));
  }

  #deltaChunk(delta: string): string {
    return `${this.#chunkHead}{"index":0,"delta":${delta}${CHUNK_TAIL}`;
  }

  #chunk(delta: JsonObject): string {
    return this.#start() + this.#deltaChunk(JSON.stringify(delta));
  }

  #start(source?: Wired): string {
    if (this.#head) return "";
    const named = (from?: Wired) => envelope(this.#context, "chat.completion.chunk", from);
    // OpenAI's SDK takes no usage from a chunk whose id is empty, as Snowflake's are.
    this.#head = source?.wire?.json.id === "" ? { ...named(source), id: named().id } : named(source);
    this.#chunkHead = `data: ${JSON.stringify(this.#head).slice(0, -1)},"choices":[`;
    return this.#deltaChunk('{"role":"assistant","content":""}');
  }

  #open(part: Part): string {
    if (part.kind === "call") {
      const [type, field] = part.form === "custom" ? ["custom", "input"] : ["function", "arguments"];
      this.#around = [`{"tool_calls":[{"index":${this.#calls},"${type}":{"${field}":`, "}}]}"];
      const call = { ...writeCall(part, ""), index: this.#calls };
      this.#sentFields = new Set([...CALL_FIELDS, ...Object.keys(call)]);
      return this.#chunk({ tool_calls: [call] });
    }
    if (part.kind !== "text" && part.kind !== "reasoning") return this.#start();
    const field = part.kind === "text" ? (part.refusal ? "refusal" : "content") : reasoningField(part);
    this.#around = [`{"${field}":`, "}"];
    const resumes = part.kind === "text" ? part.resumes : this.#hasShownThinking;
    return resumes ? this.#chunk({ [field]: "\n\n" }) : this.#start();
  }

  #close(part: Part): string {
    this.#hasShownThinking ||= part.kind === "reasoning" && part.text !== "";
    if (part.kind !== "call") return "";
    const index = this.#calls++;
    // A signature may have arrived after the call began.
    const late = otherFields(wireIn("chat", part)?.json ?? {}, this.#sentFields);
    return late ? this.#chunk({ tool_calls: [{ index, ...late }] }) : "";
  }
}
