import * as z from "zod";
import { anObject, check } from "../../core/check.ts";
import type { Ending, Reply, Stop } from "../../core/events.ts";
import { extend } from "../../core/extend.ts";
import { type JsonObject, objectOf } from "../../core/json.ts";
import { isText, type Part } from "../../core/transcript.ts";
import { readEach } from "../content.ts";
import type { StreamReader } from "../dialect.ts";
import { withArguments } from "../openai.ts";
import type { PartStream } from "../part-stream.ts";
import { eventData, hasPlainType } from "../sse.ts";
import { upstreamFault } from "../upstream-fault.ts";
import { countOf, servedAt } from "../usage.ts";
import { readItem, readPart } from "./read-item.ts";
import { BLANK_TEXT, readUsage, wired } from "./spelling.ts";

const reply = z.object({ output: z.array(z.unknown()) });
const piece = z.string();

const partsOf = (item: JsonObject, at: string): Part[] => readItem(item, at).parts.map(withArguments);

function endingOf(response: JsonObject, parts: readonly Part[]): Ending {
  const { status = "completed", error, incomplete_details } = response;
  if (error || (status !== "completed" && status !== "incomplete")) {
    throw upstreamFault(
      "responses",
      error ? { error } : `the response ended with the status ${JSON.stringify(status)}`,
    );
  }
  const filtered = objectOf(incomplete_details).reason === "content_filter";
  const refused = filtered || parts.some((part) => isText(part) && part.refusal);
  const stop: Stop = refused ? "refusal" : status === "incomplete" ? "length" : "end";
  const usage = servedAt(response.service_tier, readUsage(response.usage));
  return { stop, usage, sealed: wired({}), wire: wired(response) };
}

export function readReply(body: JsonObject): Reply {
  const parts = body.error ? [] : readEach(check(reply, body).output, "output", partsOf).flat();
  return extend(endingOf(body, parts), { parts });
}

/** Events whose content the deltas and the finished item already give. */
const REDUNDANT =
  /^(keepalive|response\.(in_progress|queued|content_part\.\w+|reasoning_summary_part\.\w+|(output_text|refusal|reasoning_text|reasoning_summary_text|function_call_arguments|custom_tool_call_input)\.done))$/;

const EMPTY_TEXT = { ...BLANK_TEXT, text: "" };

const contentIndex = (event: JsonObject) => countOf(event.content_index) ?? 0;

/** An item being written. Each of its parts has the key `key:n`. */
type Draft = { readonly key: number; readonly item: JsonObject; done: boolean };

export class ResponsesStreamReader implements StreamReader {
  readonly #parts: PartStream;
  readonly #drafts: Draft[] = [];
  readonly #byName = new Map<unknown, Draft>();
  readonly #finished: Part[] = [];
  #response?: JsonObject;

  constructor(parts: PartStream) {
    this.#parts = parts;
  }

  read(data: string) {
    if (data === "[DONE]") return;
    const event = eventData(data);
    switch (event.type) {
      case "response.output_text.delta":
        this.#readDelta(event, EMPTY_TEXT);
        // Only their own dialect has these, so they follow the text in an event of their own.
        return Array.isArray(event.logprobs) && event.logprobs.length
          ? this.#passOn({ ...event, delta: "" })
          : undefined;
      case "response.refusal.delta":
        return this.#readDelta(event, { type: "refusal", refusal: "" });
      case "response.reasoning_summary_text.delta":
      case "response.reasoning_text.delta":
      case "response.function_call_arguments.delta":
      case "response.custom_tool_call_input.delta":
        return this.#readDelta(event);
      case "response.reasoning_summary_part.added":
        return event.summary_index ? this.#readDelta({ ...event, delta: "\n\n" }) : undefined;
      case "response.created":
        return this.#parts.emit({ type: "start", wire: wired(objectOf(event.response)) });
      case "response.output_item.added":
        return this.#open(event);
      case "response.output_item.done": {
        const item = check(anObject, event.item, "item");
        return this.#close(this.#draftOf(event) ?? this.#add(event, item), item);
      }
      case "response.completed":
      case "response.done": // Some servers' name for it.
      case "response.incomplete":
        return this.#readLastEvent(event);
      case "response.failed":
        throw upstreamFault("responses", { error: objectOf(event.response).error ?? "the response failed" });
      default: {
        if (event.type === "error" || event.error) throw upstreamFault("responses", event);
        if (hasPlainType(event) && !REDUNDANT.test(String(event.type))) this.#passOn(event);
      }
    }
  }

  end(): Ending | undefined {
    return this.#response && this.#parts.allClosed ? endingOf(this.#response, this.#finished) : undefined;
  }

  // Some servers leave out `output_index`, and give a call no id but its `call_id`.
  #namesOf(event: JsonObject, item = objectOf(event.item)): unknown[] {
    return [event.output_index, event.item_id, item.id, item.call_id].filter((name) => name != null);
  }

  #draftOf(event: JsonObject): Draft | undefined {
    return this.#byName.get(event.output_index ?? this.#namesOf(event)[0]);
  }

  #add(event: JsonObject, item: JsonObject): Draft {
    const draft = { key: this.#drafts.length, item, done: false };
    this.#drafts.push(draft);
    for (const name of this.#namesOf(event, item)) this.#byName.set(name, draft);
    return draft;
  }

  #open(event: JsonObject): void {
    const item = check(anObject, event.item, "item");
    const { key } = this.#add(event, item);
    // A message opens with its first text, and a tool search has no deltas.
    if (item.type === "message" || item.type === "tool_search_call") return;
    for (const part of readItem(item, "item").parts) this.#parts.open(`${key}:0`, part);
  }

  #readDelta(event: JsonObject, blank?: JsonObject): void {
    const draft = this.#draftOf(event);
    if (!draft || draft.done) return;
    const key = `${draft.key}:${blank ? contentIndex(event) : 0}`;
    if (blank && this.#parts.textOf(key) === undefined) this.#parts.open(key, readPart(blank, draft.item, "part"));
    this.#parts.append(key, check(piece, event.delta, "delta"));
  }

  #passOn(event: JsonObject): void {
    this.#parts.emit({ type: "raw", wire: wired(event) }, `${this.#draftOf(event)?.key}:${contentIndex(event)}`);
  }

  #close(draft: Draft, item: JsonObject): void {
    if (draft.done) return;
    draft.done = true;
    partsOf(item, "item").forEach((part, index) => {
      this.#parts.close(`${draft.key}:${index}`, part);
      this.#finished.push(part);
    });
  }

  /** The last event repeats every item, and is the only place where some servers finish one. */
  #readLastEvent(event: JsonObject): void {
    this.#response = {
      status: event.type === "response.incomplete" ? "incomplete" : "completed",
      ...objectOf(event.response),
    };
    const items = readEach(Array.isArray(this.#response.output) ? this.#response.output : [], "output", (item) => item);
    for (const [index, item] of items.entries()) {
      this.#close(this.#byName.get(item.id ?? item.call_id) ?? this.#drafts[index] ?? this.#add({}, item), item);
    }
  }
}
