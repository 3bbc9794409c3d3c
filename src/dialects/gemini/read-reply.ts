import * as z from "zod";
import { anObject, check } from "../../core/check.ts";
import { collect, type Reply } from "../../core/events.ts";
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
  const reader = chunkReader(stream);
  reader.read(body);
  const ending = reader.end();
  if (!ending) throw invalid("candidates.0.finishReason", "required");
  const parts: Part[] = [];
  collect(stream.take(), parts);
  return extend(ending, { parts });
}

export function readStream(parts: PartStream): StreamReader {
  const { read, end } = chunkReader(parts);
  return { read: (data) => (data === "[DONE]" ? undefined : read(eventData(data))), end };
}

/** One part is open at a time, so all have this key. */
const KEY = 0;

function chunkReader(parts: PartStream) {
  /** The text or thinking being written. Its signature may come with any piece of it. */
  let prose: { readonly kind: "text" | "reasoning"; thoughtSignature?: string } | undefined;
  /** Private data for the whole message. Any signature sets `signed`, which makes sure that the reply is stored. */
  const sealed: { signed?: true; thoughtSignature?: string } = {};
  let started = false;
  let hasCalls = false;
  let blocked = false;
  let finished: JsonObject | undefined;
  let grounding: JsonObject = {};
  let usage: JsonObject = {};

  function closeProse() {
    if (!prose) return;
    const { kind, thoughtSignature } = prose;
    parts.close(KEY, { kind, text: parts.textOf(KEY) ?? "", wire: wired({ thoughtSignature }) });
    prose = undefined;
  }

  function write(kind: "text" | "reasoning", text: string, signature: string | undefined) {
    if ((text && prose?.kind !== kind) || (signature && prose?.thoughtSignature)) closeProse();
    if (text && !prose) {
      prose = { kind };
      parts.open(KEY, { kind, text: "" });
    }
    parts.append(KEY, text);
    // A stream's last piece may be a signature with no text, even after a call.
    if (signature) (prose ?? sealed).thoughtSignature = signature;
  }

  function readPart(json: JsonObject, at: string) {
    const signature = stringOf(json.thoughtSignature);
    if (signature) sealed.signed = true;
    const [label] = Object.keys(json).filter((field) => field !== "thought" && field !== "thoughtSignature");
    if (typeof json.text === "string" || !label) {
      return write(json.thought ? "reasoning" : "text", stringOf(json.text) ?? "", signature);
    }
    closeProse();
    if (!json.functionCall) return parts.close(KEY, { kind: "opaque", label, wire: wired(json) });
    const { id, name, args } = check(functionCall, json.functionCall, `${at}.functionCall`);
    const wire = wired({ functionCall: { id }, thoughtSignature: signature });
    hasCalls = true;
    parts.close(KEY, { kind: "call", id: id ?? "", name, arguments: stringifyExact(args), wire });
  }

  return {
    read(chunk: JsonObject): void {
      if (chunk.error) throw upstreamFault("gemini", chunk);
      // The last event can leave out a count that earlier ones gave.
      usage = { ...usage, ...objectOf(chunk.usageMetadata) };
      if (!started) parts.emit({ type: "start", usage: readUsage(usage) });
      started = true;
      blocked ||= Boolean(objectOf(chunk.promptFeedback).blockReason);
      const candidate = objectOf(check(list, chunk.candidates, "candidates")[0]);
      const at = "candidates.0.content.parts";
      readEach(check(list, objectOf(candidate.content).parts, at), at, readPart);
      grounding = { ...grounding, ...objectOf(candidate.groundingMetadata) };
      if (candidate.finishReason) finished = candidate;
    },
    end: (): ReturnType<StreamReader["end"]> => {
      if (!finished && !blocked) return undefined;
      closeProse();
      const { groundingChunks, webSearchQueries } = grounding;
      if (groundingChunks || webSearchQueries) {
        const wire = wired({ groundingMetadata: { groundingChunks, webSearchQueries } });
        parts.close(KEY, { kind: "opaque", label: "groundingMetadata", text: "", wire });
      }
      const stop = finished && !blocked ? readStop(finished, hasCalls) : "refusal";
      return { stop, usage: readUsage(usage, queriesIn(grounding).length), sealed: wired(sealed) };
    },
  };
}
