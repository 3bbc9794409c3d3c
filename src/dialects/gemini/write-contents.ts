import { type JsonObject, objectOf } from "../../core/json.ts";
import type { Profile } from "../../core/profile.ts";
import {
  type Call,
  isCall,
  isMedia,
  isResult,
  type Media,
  type Message,
  type Part,
  type Result,
  textOf,
} from "../../core/transcript.ts";
import { wireIn } from "../../core/wire.ts";
import { argumentsObject } from "../content.ts";

/** The results of one step's calls are a turn of their own, which nothing else may share. */
type Speaker = "user" | "model" | "results";

export function writeContents(messages: readonly Message[], profile: Profile): JsonObject[] {
  const turns: { readonly speaker: Speaker; readonly parts: JsonObject[] }[] = [];
  function add(speaker: Speaker, parts: readonly JsonObject[]) {
    if (!parts.length) return;
    const last = turns.at(-1);
    if (last?.speaker === speaker) for (const part of parts) last.parts.push(part);
    else turns.push({ speaker, parts: [...parts] });
  }

  let calls: Call[] = [];
  let results = new Map<string, Result>();
  let said: Part[] = [];
  /** A call may have no id, so its result is known by its place. */
  function addUsersTurn() {
    const answers = calls.map((call) => ({ call, result: results.get(call.id) }));
    add(
      "results",
      answers.map(({ call, result }) => writeResponse(call, result)),
    );
    for (const { call, result } of answers) add("user", attachmentsOf(call, result));
    add("user", writeParts(said));
    calls = [];
    results = new Map();
    said = [];
  }

  for (const message of messages) {
    if (message.role === "assistant") {
      addUsersTurn();
      add("model", writeReply(message, profile));
      calls = message.parts.filter(isCall);
      continue;
    }
    for (const part of message.parts) {
      if (isResult(part)) results.set(part.callId, part);
      else said.push(part);
    }
  }
  addUsersTurn();
  // The conversation must open and close with the user.
  if (turns[0]?.speaker !== "user") turns.unshift({ speaker: "user", parts: [{ text: "Begin." }] });
  if (turns.at(-1)?.speaker === "model") add("user", [{ text: "Continue." }]);
  return turns.map(({ speaker, parts }) => ({ role: speaker === "model" ? "model" : "user", parts }));
}

function writeReply(message: Message, { call_signature }: Profile): JsonObject[] {
  const parts = writeParts(message.parts);
  // Gemini checks the signature of a step's first call, and takes a stand-in for a call that it didn't make.
  const first = parts.findIndex((part) => part.functionCall);
  const call = parts[first];
  if (call && !call.thoughtSignature) parts[first] = { ...call, thoughtSignature: call_signature };
  const { thoughtSignature } = wireIn("gemini", message)?.json ?? {};
  return thoughtSignature && parts.length ? [...parts, { text: "", thoughtSignature }] : parts;
}

const writeParts = (parts: readonly Part[]) => parts.map(writePart).filter((part) => part !== undefined);

function writePart(part: Part): JsonObject | undefined {
  const carried = wireIn("gemini", part)?.json;
  switch (part.kind) {
    case "text":
      return { text: part.text, thoughtSignature: carried?.thoughtSignature };
    case "reasoning":
      return { text: part.text, thought: true, thoughtSignature: carried?.thoughtSignature };
    case "image":
    case "file":
      return writeMedia(part);
    case "call":
      return {
        functionCall: { id: issuedId(part), name: part.name, args: argumentsObject(part.arguments) },
        thoughtSignature: carried?.thoughtSignature ?? signatureFromChat(part),
      };
    case "opaque":
      return carried?.groundingMetadata ? undefined : carried;
    case "result":
    case "reference":
    case "consult":
    case "advice":
      return undefined;
  }
}

/** Only an id that Gemini gave goes back, since not every version of its API has the field. */
const issuedId = (call: Call) => objectOf(wireIn("gemini", call)?.json.functionCall).id;

/** Where a call made on Gemini's Chat endpoint has its signature. Stored rounds hold such calls. */
const signatureFromChat = (call: Call) =>
  objectOf(objectOf(wireIn("chat", call)?.json.extra_content).google).thought_signature;

function writeResponse(call: Call, result: Result | undefined): JsonObject {
  const response = { [result?.isError ? "error" : "output"]: textOf(result?.content ?? [], "\n") };
  return { functionResponse: { id: issuedId(call), name: call.name, response } };
}

function attachmentsOf({ name }: Call, result: Result | undefined): JsonObject[] {
  const media = result?.content.filter(isMedia) ?? [];
  return media.length ? [{ text: `Attached to the result of ${name}:` }, ...media.map(writeMedia)] : [];
}

function writeMedia({ kind, source }: Media): JsonObject {
  if (!("url" in source)) return { inlineData: { mimeType: source.mediaType, data: source.base64 } };
  // Vertex needs a type beside an address.
  const [, format = "jpeg"] = /\.(png|webp|gif|heic)(?:[?#]|$)/.exec(source.url.toLowerCase()) ?? [];
  return { fileData: { fileUri: source.url, mimeType: kind === "image" ? `image/${format}` : "application/pdf" } };
}
