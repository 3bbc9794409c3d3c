// The provider's side of Gemini's API, which only a scripted provider needs.
import type { Reply, Stop } from "../core/events.ts";
import { stringifyExact } from "../core/exact-json.ts";
import { type JsonObject, objectOf, objectsIn, stringOf } from "../core/json.ts";
import type { ModelRequest, Tool, ToolChoice } from "../core/request.ts";
import { type Message, type Part, resultOf, text } from "../core/transcript.ts";
import { NO_TOKENS, promptTokens } from "../core/usage.ts";
import { argumentsObject } from "../dialects/content.ts";
import type { StreamWriter } from "../dialects/dialect.ts";
import { dataEvent } from "../dialects/sse.ts";
import type { ServedDialect } from "./served.ts";

export const GEMINI_PATH = /\/models\/(?<model>[^/]+):(?:generateContent|(?<stream>streamGenerateContent))/;

function readRequest(body: JsonObject, _: unknown, path: string): ModelRequest {
  const { model = "", stream } = GEMINI_PATH.exec(path)?.groups ?? {};
  const system = objectsIn(objectOf(body.systemInstruction).parts).map((part) => text(String(part.text)));
  const messages = readContents(objectsIn(body.contents));
  return {
    model: decodeURIComponent(model),
    messages: system.length ? [{ role: "system", parts: system }, ...messages] : messages,
    tools: objectsIn(body.tools).flatMap(({ functionDeclarations }) =>
      objectsIn(functionDeclarations).map(readFunction),
    ),
    toolChoice: readChoice(objectOf(objectOf(body.toolConfig).functionCallingConfig)),
    stream: stream !== undefined,
    wire: { dialect: "gemini", json: body },
  };
}

const readFunction = ({ name, description, parametersJsonSchema }: JsonObject): Tool => ({
  kind: "function",
  name: String(name),
  description: stringOf(description),
  schema: objectOf(parametersJsonSchema),
});

function readChoice({ mode, allowedFunctionNames: names }: JsonObject): ToolChoice {
  if (Array.isArray(names)) return { mode: "tool", name: String(names[0]) };
  return { mode: mode === "ANY" ? "required" : mode === "NONE" ? "none" : "auto" };
}

/** Calls and responses need no ids, so they are paired by their order and named after it. */
function readContents(contents: readonly JsonObject[]): Message[] {
  let calls = 0;
  let responses = 0;
  function readPart(json: JsonObject): Part {
    const wire = { dialect: "gemini", json } as const;
    if (json.functionCall) {
      const { name, args } = objectOf(json.functionCall);
      return { kind: "call", id: `${name}_${calls++}`, name: String(name), arguments: stringifyExact(args), wire };
    }
    if (json.functionResponse) {
      const { name, response } = objectOf(json.functionResponse);
      const { output, error } = objectOf(response);
      return resultOf(`${name}_${responses++}`, String(output ?? error), error !== undefined);
    }
    if (typeof json.text === "string") return { kind: json.thought ? "reasoning" : "text", text: json.text, wire };
    if (!json.inlineData && !json.fileData) return { kind: "opaque", label: "part", wire };
    const { mimeType, data, fileUri } = objectOf(json.inlineData ?? json.fileData);
    const source = fileUri ? { url: String(fileUri) } : { mediaType: String(mimeType), base64: String(data) };
    return { kind: String(mimeType).startsWith("image/") ? "image" : "file", source };
  }
  return contents.map(({ role, parts }) => ({
    role: role === "model" ? "assistant" : "user",
    parts: objectsIn(parts).map(readPart),
  }));
}

const REASONS: Partial<Record<Stop, string>> = { length: "MAX_TOKENS", refusal: "SAFETY" };

function writePart(part: Part): JsonObject {
  const carried = part.wire?.json;
  if (part.kind === "call")
    return { ...carried, functionCall: { name: part.name, args: argumentsObject(part.arguments) } };
  if (part.kind === "reasoning") return { ...carried, text: part.text, thought: true };
  return part.kind === "text" ? { text: part.text } : objectOf(carried);
}

const withParts = (parts: readonly JsonObject[], finishReason?: string) => ({
  candidates: [{ content: { role: "model", parts }, finishReason }],
});

function writeReply({ parts, stop, usage = NO_TOKENS }: Reply): JsonObject {
  const thoughtsTokenCount = usage.reasoning ?? 0;
  const usageMetadata = {
    promptTokenCount: promptTokens(usage),
    cachedContentTokenCount: usage.cacheRead,
    candidatesTokenCount: usage.output - thoughtsTokenCount,
    thoughtsTokenCount,
  };
  return { ...withParts(parts.map(writePart), REASONS[stop] ?? "STOP"), usageMetadata };
}

const writeFault: ServedDialect["writeFault"] = ({ status, message }) => ({ error: { code: status, message } });

/** Text comes in pieces, a thought's signature after its last piece, and a call whole. */
function writeStream(): StreamWriter {
  let open: Part | undefined;
  const chunk = (part: JsonObject) => dataEvent(withParts([part]));
  return {
    write(event) {
      if (event.type === "open") open = event.part;
      if (event.type === "delta" && open?.kind !== "call")
        return chunk({ text: event.text, thought: open?.kind === "reasoning" || undefined });
      if (event.type !== "close" || event.part.kind === "text") return "";
      return chunk(writePart(event.part.kind === "reasoning" ? { ...event.part, text: "" } : event.part));
    },
    end: (reply) => dataEvent(writeReply({ ...reply, parts: [text("")] })),
    heartbeat: () => "",
    fail: (fault) => dataEvent(writeFault(fault)),
  };
}

export const servedGemini: ServedDialect = { name: "gemini", readRequest, writeReply, writeStream, writeFault };
