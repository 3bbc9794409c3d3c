import { type Ending, eventsOf, type Reply, type ReplyEvent } from "../../core/events.ts";
import { extend } from "../../core/extend.ts";
import type { Fault } from "../../core/fault.ts";
import { type JsonObject, objectOf } from "../../core/json.ts";
import { type Part, text } from "../../core/transcript.ts";
import { type Wired, wireIn } from "../../core/wire.ts";
import type { ReplyContext, StreamWriter } from "../dialect.ts";
import { typedEvent } from "../sse.ts";
import { writeStop } from "./stop.ts";
import { writeUsage } from "./usage.ts";
import { writeBlock, writeBlocks } from "./write-block.ts";

const ERROR_TYPES: Readonly<Record<number, string>> = {
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  504: "timeout_error",
  529: "overloaded_error",
};

export function writeFault(fault: Fault): JsonObject {
  const type = ERROR_TYPES[fault.status] ?? (fault.status < 500 ? "invalid_request_error" : "api_error");
  // Agents compact their history when they see these words.
  const lacksPhrase = fault.code === "context_overflow" && !fault.message.includes("prompt is too long");
  const message = lacksPhrase ? `prompt is too long: ${fault.message}` : fault.message;
  return { type: "error", error: { type, ...wireIn("messages", fault)?.json, message } };
}

const envelope = ({ id, request }: ReplyContext, source: Wired | undefined) => ({
  id: id.replace(/^turn/, "msg"),
  type: "message",
  role: "assistant",
  stop_sequence: null,
  ...wireIn("messages", source)?.json,
  model: request.model,
});

/** Clients fail on a reply that ends with advice, which happens when the executor then has nothing to say. */
const closingParts = ({ parts, stop }: Reply): Part[] =>
  parts.at(-1)?.kind === "advice" && stop !== "pause" ? [text("")] : [];

const sequenceOf = (ending: Ending) => ending.stopSequence ?? wireIn("messages", ending)?.json.stop_sequence ?? null;

export const writeReply = (reply: Reply, context: ReplyContext): JsonObject => ({
  ...envelope(context, reply),
  content: writeBlocks([...reply.parts, ...closingParts(reply)]),
  stop_reason: writeStop(reply),
  stop_sequence: sequenceOf(reply),
  usage: writeUsage(reply.usage),
});

/** How each streamed block starts, and the JSON that its deltas start with. */
const STREAMED: Readonly<Record<string, { blank: JsonObject; delta: string } | undefined>> = {
  text: { blank: { text: "" }, delta: '{"type":"text_delta","text":' },
  thinking: { blank: { thinking: "", signature: "" }, delta: '{"type":"thinking_delta","thinking":' },
  tool_use: { blank: { input: {} }, delta: '{"type":"input_json_delta","partial_json":' },
};

export class MessagesStreamWriter implements StreamWriter {
  readonly #context: ReplyContext;
  #started = false;
  #index = -1;
  /** The open block; undefined between blocks, and inside a part that has no block. */
  #block?: JsonObject;
  #deltaHead = "";

  constructor(context: ReplyContext) {
    this.#context = context;
  }

  write(event: ReplyEvent): string {
    switch (event.type) {
      case "delta":
        return `${this.#deltaHead}${JSON.stringify(event.text)}}}\n\n`;
      case "start":
        return this.#start(event);
      case "open":
        return this.#open(event.part);
      case "close":
        return this.#close(event.part, event.withdrawn);
      case "raw": {
        const json = wireIn("messages", event)?.json;
        return json ? typedEvent("index" in json ? { ...json, index: this.#index } : json) : "";
      }
      case "advising":
        return "";
    }
  }

  heartbeat(): string {
    return typedEvent({ type: "ping" });
  }

  end(reply: Reply): string {
    return (
      this.#start() +
      closingParts(reply)
        .flatMap(eventsOf)
        .map((event) => this.write(event))
        .join("") +
      this.#messageDelta(reply) +
      typedEvent({ type: "message_stop" })
    );
  }

  fail(fault: Fault): string {
    return typedEvent(writeFault(fault));
  }

  #deltaEvent(delta: JsonObject): string {
    return typedEvent({ type: "content_block_delta", index: this.#index, delta });
  }

  #start(event?: ReplyEvent & { type: "start" }): string {
    if (this.#started) return "";
    this.#started = true;
    const message = extend(envelope(this.#context, event), {
      content: [],
      stop_reason: null,
      usage: writeUsage(event?.usage),
    });
    return typedEvent({ type: "message_start", message });
  }

  #open(part: Part): string {
    this.#block = writeBlock(part);
    if (!this.#block) return "";
    this.#index += 1;
    const streamed = part.kind === "opaque" ? undefined : STREAMED[String(this.#block.type)];
    this.#deltaHead = `event: content_block_delta\ndata: {"type":"content_block_delta","index":${this.#index},"delta":${streamed?.delta}`;
    const opening = typedEvent({
      type: "content_block_start",
      index: this.#index,
      content_block: { ...this.#block, ...streamed?.blank },
    });
    return (
      this.#start() +
      opening +
      (part.kind === "consult" ? this.#deltaEvent({ type: "input_json_delta", partial_json: "" }) : "")
    );
  }

  #close(part: Part, withdrawn: boolean | undefined): string {
    if (!this.#block) return "";
    const signature = this.#block.type === "thinking" && writeBlock(part)?.signature;
    this.#block = undefined;
    const stop = typedEvent({ type: "content_block_stop", index: this.#index, incomplete: withdrawn || undefined });
    return signature ? this.#deltaEvent({ type: "signature_delta", signature }) + stop : stop;
  }

  #messageDelta(ending: Ending): string {
    const sent = wireIn("messages", ending)?.container;
    const delta = {
      stop_sequence: sequenceOf(ending),
      ...objectOf(sent?.delta),
      stop_reason: writeStop(ending),
    };
    return typedEvent({ ...sent, type: "message_delta", delta, usage: writeUsage(ending.usage) });
  }
}
