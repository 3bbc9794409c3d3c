import * as z from "zod";
import { anObject, check } from "../../core/check.ts";
import type { Ending, Reply } from "../../core/events.ts";
import { extend } from "../../core/extend.ts";
import { invalid } from "../../core/fault.ts";
import { type JsonObject, objectOf, parseJson } from "../../core/json.ts";
import type { Part } from "../../core/transcript.ts";
import { argumentsObject, readEach } from "../content.ts";
import type { StreamReader } from "../dialect.ts";
import type { PartStream } from "../part-stream.ts";
import { eventData, hasPlainType } from "../sse.ts";
import { upstreamFault } from "../upstream-fault.ts";
import { readBlock, wired } from "./read-block.ts";
import { readStop } from "./stop.ts";
import { readUsage } from "./usage.ts";

const reply = z.object({ content: z.array(z.unknown()) });
const indexed = z.object({ index: z.int() });
const blockStart = indexed.extend({ content_block: anObject });
const piece = z.string();

const endingOf = (message: JsonObject): Ending => ({
  stop: readStop(message.stop_reason),
  usage: readUsage(message.usage),
  sealed: wired({}),
  wire: wired(message),
});

export function readReply(body: JsonObject): Reply {
  if (body.type === "error") throw upstreamFault("messages", body);
  return extend(endingOf(body), { parts: readEach(check(reply, body).content, "content", readBlock) });
}

/** Most of a stream's events. Parsing only their text saves a tenth of a long reply's CPU. */
const TEXT_DELTA = /^\{"type":"content_block_delta","index":(\d),"delta":\{"type":"text_delta","text":(".*")\} *\}$/;

/** A block being written. `input` gathers the JSON of one that is not a client's call. */
type Draft = { readonly kind: Part["kind"]; readonly block: Record<string, unknown>; input: string };

export class MessagesStreamReader implements StreamReader {
  readonly #parts: PartStream;
  readonly #drafts = new Map<unknown, Draft>();
  #message: JsonObject = {};
  #lastDelta?: JsonObject;
  #stopped = false;

  constructor(parts: PartStream) {
    this.#parts = parts;
  }

  read(data: string): void {
    // Proxies add Chat's last line to any stream.
    if (data === "[DONE]") return;
    if (this.#tookTextDelta(data)) return;
    const event = eventData(data);
    if (event.type === "content_block_delta") this.#readDelta(event);
    else if (event.type === "content_block_start") this.#open(event);
    else if (event.type === "content_block_stop") this.#close(event);
    else if (event.type === "message_delta") this.#readMessageDelta(event);
    else if (event.type === "message_stop") this.#stopped = true;
    else if (event.type === "message_start") {
      this.#message = objectOf(event.message);
      this.#parts.emit({ type: "start", usage: readUsage(this.#message.usage), wire: wired(this.#message) });
      // A call that code execution makes comes whole, in this event.
      const blocks = Array.isArray(this.#message.content) ? this.#message.content : [];
      for (const part of readEach(blocks, "message.content", readBlock)) this.#parts.close("whole", part);
    } else if (event.type === "error" || event.error || event.code) throw upstreamFault("messages", event);
    else if (hasPlainType(event)) this.#parts.emit({ type: "raw", wire: wired(event) });
  }

  end(): Ending | undefined {
    // Either of the last two events shows that the reply is whole, and some servers send only one.
    if (!this.#stopped && !this.#message.stop_reason) return undefined;
    if (this.#stopped && this.#message.stop_reason)
      for (const index of [...this.#drafts.keys()]) this.#close({ index });
    if (!this.#parts.allClosed) return undefined;
    return { ...endingOf(this.#message), wire: { container: this.#lastDelta, ...wired(this.#message) } };
  }

  #open(event: JsonObject): void {
    const { index, content_block } = check(blockStart, event, "content_block_start");
    const part = readBlock(content_block, "content_block");
    this.#drafts.set(index, { kind: part.kind, block: { ...content_block }, input: "" });
    this.#parts.open(index, part.kind === "call" && part.arguments === "{}" ? { ...part, arguments: "" } : part);
  }

  #tookTextDelta(data: string): boolean {
    const found = TEXT_DELTA.exec(data);
    const index = Number(found?.[1]);
    const text = this.#drafts.get(index)?.block.type === "text" && parseJson(found?.[2] ?? "");
    if (typeof text === "string") this.#parts.append(index, text);
    return typeof text === "string";
  }

  #readDelta(event: JsonObject) {
    const [draft, index, delta] = [this.#drafts.get(event.index), event.index as number, objectOf(event.delta)];
    if (!draft) return;
    const { type, ...fields } = delta;
    if (type === "text_delta" || type === "thinking_delta") {
      const field = type === "text_delta" ? "text" : "thinking";
      if (draft.block.type !== field) throw invalid("delta.type", `${type} doesn't belong in this block`);
      this.#parts.append(index, check(piece, delta[field], `delta.${field}`));
      // While thinking is withheld, this count is all the progress that a client can show.
      if (!delta.estimated_tokens) return;
      return this.#parts.emit({ type: "raw", wire: wired({ ...event, delta: { ...delta, [field]: "" } }) }, index);
    }
    if (type === "signature_delta") {
      draft.block.signature = delta.signature;
      return;
    }
    if (type === "input_json_delta") {
      const json = check(piece, delta.partial_json, "delta.partial_json");
      if (draft.kind === "call") return this.#parts.append(index, json);
      if (draft.kind === "consult") return;
      draft.input += json;
    } else if (type === "citations_delta") {
      draft.block.citations = [draft.block.citations ?? [], delta.citation].flat();
    } else Object.assign(draft.block, fields);
    this.#parts.emit({ type: "raw", wire: wired(event) }, index);
  }

  #close(event: JsonObject): void {
    const { index } = check(indexed, event, "content_block_stop");
    const draft = this.#drafts.get(index);
    if (!draft) return;
    this.#drafts.delete(index);
    const text = this.#parts.textOf(index) ?? "";
    const { block } = draft;
    if (block.type === "text") block.text = text;
    if (block.type === "thinking") block.thinking = text;
    if (draft.input) block.input = argumentsObject(draft.input);
    const part = readBlock(block, "content_block");
    const whole = part.kind === "call" ? { ...part, arguments: text || "{}" } : part;
    this.#parts.close(index, whole, event.incomplete === true);
  }

  #readMessageDelta(event: JsonObject): void {
    const { type: _, delta, usage, ...others } = event;
    const counts = Object.entries(objectOf(usage)).filter(([, count]) => count !== null);
    const total = usage ? { ...objectOf(this.#message.usage), ...Object.fromEntries(counts) } : this.#message.usage;
    this.#message = { ...this.#message, ...objectOf(delta), ...others, usage: total };
    this.#lastDelta = event;
  }
}
