import { advisorResult } from "../../core/advisors.ts";
import type { ReplyEvent } from "../../core/events.ts";
import { extend } from "../../core/extend.ts";
import type { JsonObject } from "../../core/json.ts";
import type { Advice, Call, Consult, Part, Reasoning } from "../../core/transcript.ts";
import { wireIn } from "../../core/wire.ts";
import { ownItemId, spellingOf } from "./spelling.ts";
import { sharesItem, writeCall, writeOutputPart } from "./write-item.ts";

/** Where an event points. */
type ItemPosition = { readonly item_id: unknown; readonly output_index: number; readonly content_index?: number };

/** The part being written. */
type OpenPart = { readonly place: ItemPosition; delta(text: string): void; close(part: Part, status: string): void };

/** Builds a response's `output` from events, and reports each step as the stream event that describes it. */
export class ResponseOutput {
  readonly items: JsonObject[] = [];
  readonly #turnId: string;
  readonly #emit: (type: string, fields: JsonObject) => void;
  #writing?: OpenPart;
  /** A message item stays open in case the next part belongs to it too. */
  #message?: { readonly place: ItemPosition; readonly content: unknown[]; last: Part };
  readonly #consultations = new Map<string, { readonly place: ItemPosition; streamed: boolean }>();

  constructor(turnId: string, emit: (type: string, fields: JsonObject) => void) {
    this.#turnId = turnId;
    this.#emit = emit;
  }

  write(event: ReplyEvent): void {
    switch (event.type) {
      case "delta":
        this.#writing?.delta(event.text);
        break;
      case "open":
        this.#writing = this.#open(event.part);
        break;
      case "close":
        this.#writing?.close(event.part, event.withdrawn ? "incomplete" : "completed");
        break;
      case "advising":
        this.#streamAdvice(event.id, event.text);
        break;
      case "raw":
        if (event.wire.dialect === "responses") this.#passOn(event.wire.json);
        break;
      case "start":
        break;
      default:
        event satisfies never;
    }
  }

  /** Sends a provider's own event, pointed at the part that is open here. */
  #passOn({ type, ...fields }: JsonObject): void {
    this.#emit(String(type), { ...fields, ...("output_index" in fields && this.#writing?.place) });
  }

  /** Closes the open message item, if there is one. */
  closeMessage(status = "completed"): void {
    if (!this.#message) return;
    const { place, content, last } = this.#message;
    this.#message = undefined;
    this.#done(place, { ...this.items[place.output_index], status, ...wireIn("responses", last)?.container, content });
  }

  #add(prefix: string, item: JsonObject): ItemPosition {
    const output_index = this.items.length;
    const id = item.id ?? ownItemId(prefix, this.#turnId, output_index);
    this.items.push(extend(item, { id }));
    this.#emit("response.output_item.added", { output_index, item: this.items[output_index] });
    return { item_id: id, output_index };
  }

  #done({ item_id, output_index }: ItemPosition, item: JsonObject): void {
    this.items[output_index] = extend(item, { id: item_id });
    this.#emit("response.output_item.done", { output_index, item: this.items[output_index] });
  }

  #open(part: Part): OpenPart | undefined {
    const wire = wireIn("responses", part);
    if (part.kind === "text" || wire?.container) return this.#openContent(part);
    // What this dialect can't show, such as another's web search, doesn't split the message around it.
    if (part.kind === "opaque" && !wire) return undefined;
    this.closeMessage();
    if (part.kind === "reasoning") return this.#openReasoning(part);
    if (part.kind === "call") return this.#openCall(part);
    if (part.kind === "consult" || part.kind === "advice") return this.#consultation(part);
    if (!wire) return undefined;
    const place = this.#add("item", wire.json);
    return { place, delta: () => {}, close: (whole) => this.#done(place, whole.wire?.json ?? wire.json) };
  }

  #openContent(part: Part): OpenPart {
    if (this.#message && !sharesItem(part, this.#message.last)) this.closeMessage();
    const item = { type: "message", role: "assistant", ...wireIn("responses", part)?.container };
    this.#message ??= {
      place: this.#add("msg", { ...item, status: "in_progress", content: [] }),
      content: [],
      last: part,
    };
    const message = this.#message;
    const place = extend(message.place, { content_index: message.content.length });
    const refusal = part.kind === "text" && part.refusal;
    const events = refusal ? "response.refusal" : "response.output_text";
    const deltaType = `${events}.delta`;
    const { item_id, output_index, content_index } = place;
    this.#emit("response.content_part.added", { ...place, part: writeOutputPart(part, "") });
    return {
      place,
      delta: (delta) => this.#emit(deltaType, { item_id, output_index, content_index, delta, logprobs: [] }),
      close: (whole) => {
        const written = writeOutputPart(whole);
        message.content.push(written);
        message.last = whole;
        if (whole.kind === "text") {
          this.#emit(`${events}.done`, {
            ...place,
            ...(refusal ? { refusal: whole.text } : { text: whole.text, logprobs: written?.logprobs ?? [] }),
          });
        }
        this.#emit("response.content_part.done", { ...place, part: written });
      },
    };
  }

  #openReasoning(part: Reasoning): OpenPart {
    const place = this.#add("rs", { type: "reasoning", ...wireIn("responses", part)?.json, summary: [] });
    const at = { ...place, summary_index: 0 };
    const summary = (text: string) => ({ type: "summary_text", text });
    let summarised = false;
    return {
      place,
      delta: (delta) => {
        if (!summarised) this.#emit("response.reasoning_summary_part.added", { ...at, part: summary("") });
        summarised = true;
        this.#emit("response.reasoning_summary_text.delta", { delta, ...at });
      },
      close: (whole) => {
        const { text } = whole as Reasoning;
        if (summarised) {
          this.#emit("response.reasoning_summary_text.done", { ...at, text });
          this.#emit("response.reasoning_summary_part.done", { ...at, part: summary(text) });
        }
        this.#done(
          place,
          wireIn("responses", whole)?.json ?? { type: "reasoning", summary: text ? [summary(text)] : [] },
        );
      },
    };
  }

  #openCall(call: Call): OpenPart {
    const { prefix, call: type, field } = spellingOf(call.form);
    const place = this.#add(prefix, extend(writeCall(call, ""), { status: "in_progress" }));
    const events = call.form === "search" ? undefined : `response.${type}_${field}`;
    const deltaType = `${events}.delta`;
    const { item_id, output_index } = place;
    return {
      place,
      delta: (delta) => events && this.#emit(deltaType, { item_id, output_index, delta }),
      close: (whole, status) => {
        const item = writeCall(whole as Call);
        if (events) this.#emit(`${events}.done`, extend(place, { name: call.name, [field]: item[field] }));
        // Clients run a call as soon as its item is done, before they learn how the response ended.
        const isCut = !call.form && !(whole as Call).arguments.trimEnd().endsWith("}");
        this.#done(place, { status: isCut ? "incomplete" : status, ...item });
      },
    };
  }

  /** A consultation is one item, which its `consult` part adds and its `advice` part finishes. */
  #consultation(part: Consult | Advice): undefined {
    const { id, type, name } = part;
    const known = this.#consultations.get(id);
    const { place, streamed } = known ?? {
      place: this.#add("adv", { type, status: "in_progress", name }),
      streamed: false,
    };
    if (part.kind === "consult") return void this.#consultations.set(id, { place, streamed });
    const result = advisorResult(part.outcome, name);
    const text = result.status === "ok" ? result.advice : "";
    if (streamed) this.#emit("response.output_text.done", { ...place, content_index: 0, text, logprobs: [] });
    this.#done(place, { type, ...result, status: result.status === "ok" ? "completed" : "failed" });
  }

  #streamAdvice(id: string, delta: string): void {
    const consultation = this.#consultations.get(id);
    if (!consultation) return;
    consultation.streamed = true;
    this.#emit("response.output_text.delta", { content_index: 0, delta, logprobs: [], ...consultation.place });
  }
}
