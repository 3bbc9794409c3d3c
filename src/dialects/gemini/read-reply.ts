import * as z from "zod";
import { anObject, check } from "../../core/check.ts";
import { collect, type Ending, type Reply } from "../../core/events.ts";
import { stringifyExact } from "../../core/exact-json.ts";
import { extend } from "../../core/extend.ts";
import { invalid } from "../../core/fault.ts";
import { type JsonObject, objectOf, stringOf } from "../../core/json.ts";
import type { Part } from "../../core/transcript.ts";
import { readEach } from "../content.ts";
import type { StreamReader } from "../dialect.ts";
import { PartStream } from "../part-stream.ts";
import { eventData } from "../sse.ts";
import { upstreamFault } from "../upstream-fault.ts";
import { readStop, readUsage } from "./ending.ts";
import { queriesIn } from "./web-search.ts";

const list = z.array(z.unknown()).default([]);
const functionCall = z.object({
  id: z.string().optional(),
  name: z.string(),
  args: anObject.default({}),
  willContinue: z.literal(false, "arguments that are streamed in pieces are not supported").optional(),
});

const wired = (json: JsonObject) => ({ dialect: "gemini", json }) as const;

/** A whole reply has the form of one event of a stream. */
export function readReply(body: JsonObject): Reply {
  const stream = new PartStream();
  const reader = new GeminiStreamReader(stream);
  reader.readChunk(body);
  const ending = reader.end();
  if (!ending) throw invalid("candidates.0.finishReason", "required");
  const parts: Part[] = [];
  collect(stream.take(), parts);
  return extend(ending, { parts });
}

/** One part is open at a time, so all have this key. */
const KEY = 0;

export class GeminiStreamReader implements StreamReader {
  readonly #parts: PartStream;
  /** The text or thinking being written. Its signature may come with any piece of it. */
  #prose?: { readonly kind: "text" | "reasoning"; thoughtSignature?: string };
  /** Private data for the whole message. Any signature sets `signed`, which makes sure that the reply is stored. */
  readonly #sealed: { signed?: true; thoughtSignature?: string } = {};
  #started = false;
  #hasCalls = false;
  #blocked = false;
  #finished?: JsonObject;
  #grounding: JsonObject = {};
  #usage: JsonObject = {};

  constructor(parts: PartStream) {
    this.#parts = parts;
  }

  read(data: string): void {
    if (data !== "[DONE]") this.readChunk(eventData(data));
  }

  readChunk(chunk: JsonObject): void {
    if (chunk.error) throw upstreamFault("gemini", chunk);
    // The last event can leave out a count that earlier ones gave.
    this.#usage = { ...this.#usage, ...objectOf(chunk.usageMetadata) };
    if (!this.#started) this.#parts.emit({ type: "start", usage: readUsage(this.#usage) });
    this.#started = true;
    this.#blocked ||= Boolean(objectOf(chunk.promptFeedback).blockReason);
    const candidate = objectOf(check(list, chunk.candidates, "candidates")[0]);
    const at = "candidates.0.content.parts";
    readEach(check(list, objectOf(candidate.content).parts, at), at, (json, where) => this.#readPart(json, where));
    this.#grounding = { ...this.#grounding, ...objectOf(candidate.groundingMetadata) };
    if (candidate.finishReason) this.#finished = candidate;
  }

  end(): Ending | undefined {
    if (!this.#finished && !this.#blocked) return undefined;
    this.#closeProse();
    const { groundingChunks, webSearchQueries } = this.#grounding;
    if (groundingChunks || webSearchQueries) {
      const wire = wired({ groundingMetadata: { groundingChunks, webSearchQueries } });
      this.#parts.close(KEY, { kind: "opaque", label: "groundingMetadata", text: "", wire });
    }
    const stop = this.#finished && !this.#blocked ? readStop(this.#finished, this.#hasCalls) : "refusal";
    return { stop, usage: readUsage(this.#usage, queriesIn(this.#grounding).length), sealed: wired(this.#sealed) };
  }

  #closeProse(): void {
    if (!this.#prose) return;
    const { kind, thoughtSignature } = this.#prose;
    this.#parts.close(KEY, { kind, text: this.#parts.textOf(KEY) ?? "", wire: wired({ thoughtSignature }) });
    this.#prose = undefined;
  }

  #write(kind: "text" | "reasoning", text: string, signature: string | undefined): void {
    if ((text && this.#prose?.kind !== kind) || (signature && this.#prose?.thoughtSignature)) this.#closeProse();
    if (text && !this.#prose) {
      this.#prose = { kind };
      this.#parts.open(KEY, { kind, text: "" });
    }
    this.#parts.append(KEY, text);
    // A stream's last piece may be a signature with no text, even after a call.
    if (signature) (this.#prose ?? this.#sealed).thoughtSignature = signature;
  }

  #readPart(json: JsonObject, at: string) {
    const signature = stringOf(json.thoughtSignature);
    if (signature) this.#sealed.signed = true;
    const [label] = Object.keys(json).filter((field) => field !== "thought" && field !== "thoughtSignature");
    if (typeof json.text === "string" || !label) {
      return this.#write(json.thought ? "reasoning" : "text", stringOf(json.text) ?? "", signature);
    }
    this.#closeProse();
    if (!json.functionCall) return this.#parts.close(KEY, { kind: "opaque", label, wire: wired(json) });
    const { id, name, args } = check(functionCall, json.functionCall, `${at}.functionCall`);
    const wire = wired({ functionCall: { id }, thoughtSignature: signature });
    this.#hasCalls = true;
    this.#parts.close(KEY, { kind: "call", id: id ?? "", name, arguments: stringifyExact(args), wire });
  }
}
