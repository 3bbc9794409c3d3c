// What real providers reject. A scripted provider that took anything would hide the faults that matter most.
import { digest } from "../core/ids.ts";
import { objectOf } from "../core/json.ts";
import { isFunction, type ModelRequest } from "../core/request.ts";
import { isCall, isResult, partsOf } from "../core/transcript.ts";
import type { DialectName } from "../core/wire.ts";
import { SKIP_SIGNATURE } from "../models/profiles.ts";

/** The signature or encrypted content that a provider of this name gives a thought. */
export const sealOf = (issuer: string, thought: string): string => `sealed_${digest(`${issuer} ${thought}`)}`;

type Rules = { readonly callId: RegExp; own(request: ModelRequest, issuer: string): Generator<string> };

const RULES: Record<DialectName, Rules> = {
  messages: { callId: /^[\w-]+$/, own: messagesRejections },
  chat: { callId: /^.{1,40}$/, own: chatRejections },
  responses: {
    callId: /^.{1,64}$/,
    *own(request, issuer) {
      yield* forgedThinking(request, issuer);
      yield* chatRejections(request);
    },
  },
  gemini: { callId: /./, own: geminiRejections },
};

export function* rejectionsOf(request: ModelRequest, dialect: DialectName, issuer: string): Generator<string> {
  const body = request.wire?.json ?? {};
  const names = request.tools
    .filter(isFunction)
    .filter((tool) => !tool.namespace)
    .map((tool) => tool.name);
  if (new Set(names).size < names.length) yield "tool names must be unique";
  for (const name of names) if (!/^[\w-]{1,64}$/.test(name)) yield `the tool name ${name} is not legal`;
  for (const tool of request.tools) if (tool.kind === "advisor" && !tool.wire) yield `unknown tool type ${tool.type}`;
  if (body.tool_choice && !request.tools.length) yield "tool_choice needs tools";
  yield* unpairedCalls(request, RULES[dialect].callId);
  yield* RULES[dialect].own(request, issuer);
}

function* chatRejections(request: ModelRequest): Generator<string> {
  if (partsOf(request.messages).some((part) => part.kind === "advice")) yield "unknown field or item for advice";
  if (request.wire?.json.stream_options && !request.stream) yield "stream_options needs stream";
}

function* geminiRejections(request: ModelRequest, issuer: string): Generator<string> {
  const { model, messages } = request;
  yield* forgedThinking(request, issuer);
  if (messages.find(({ role }) => role !== "system")?.role !== "user") yield "contents must open with the user";
  for (const { parts } of messages) {
    if (!parts.length) yield "contents.parts must not be empty";
    if (parts.some(isResult) && !parts.every(isResult)) yield "function responses must be a turn of their own";
    const call = parts.find(isCall);
    const signature = call?.wire?.json.thoughtSignature;
    if (call && !signature && model.startsWith("gemini-3")) yield "a function call is missing a thought_signature";
    if (call && signature && signature !== SKIP_SIGNATURE && signature !== sealOf(issuer, call.name))
      yield "corrupted thought signature";
  }
}

function* messagesRejections(request: ModelRequest, issuer: string): Generator<string> {
  const [body, parts] = [request.wire?.json ?? {}, partsOf(request.messages)];
  yield* forgedThinking(request, issuer);
  yield* unpairedAdvice(request);
  if (!request.headers?.["anthropic-version"]) yield "anthropic-version is required";
  if (request.maxTokens === undefined) yield "max_tokens is required";
  if (parts.some((part) => part.kind === "text" && !part.text.trim())) yield "text blocks must not be empty";
  if (request.messages.some((message) => !message.parts.length)) yield "messages must not be empty";
  if (JSON.stringify(body).split('"cache_control":{').length > 5) yield "at most 4 blocks can have cache_control";
  const { budget_tokens: budget } = objectOf(body.thinking);
  if (typeof budget === "number" && (budget < 1024 || budget >= Number(request.maxTokens)))
    yield "budget_tokens is out of range";
  const native = request.tools.some((tool) => tool.kind === "advisor") || parts.some((part) => part.kind === "advice");
  if (native && !request.headers?.["anthropic-beta"]?.includes("advisor-tool"))
    yield "the advisor tool needs its beta header";
}

/** Anthropic's advisor blocks pair by id. Only a call that the history ends with may lack its result. */
function* unpairedAdvice({ messages, tools }: ModelRequest): Generator<string> {
  const used = new Set<string>();
  const open = new Set<string>();
  for (const { role, parts } of messages) {
    for (const part of parts) {
      if (open.size && role !== "assistant" && part.kind !== "result") yield `the call ${[...open]} has no advice`;
      if (part.kind === "advice" && !open.delete(part.id)) yield `the advice ${part.id} has no call`;
      if (part.kind !== "consult") continue;
      if (used.has(part.id) || !/^srvtoolu_\w+$/.test(part.id)) yield `the call id ${part.id} is illegal or used twice`;
      used.add(part.id);
      open.add(part.id);
    }
  }
  if (open.size && !tools.some((tool) => tool.kind === "advisor")) yield "a pending call needs the advisor tool";
}

function* forgedThinking(request: ModelRequest, issuer: string): Generator<string> {
  for (const part of partsOf(request.messages)) {
    const { type, signature, encrypted_content, thoughtSignature } = part.wire?.json ?? {};
    if (part.kind !== "reasoning" || type === "redacted_thinking") continue;
    if ((signature ?? encrypted_content ?? thoughtSignature) !== sealOf(issuer, part.text))
      yield "invalid signature in a thinking block";
  }
}

function* unpairedCalls({ messages }: ModelRequest, legalId: RegExp): Generator<string> {
  const used = new Set<string>();
  const open = new Set<string>();
  for (const message of messages) {
    // Codex puts what a hook adds between a call and its output, which OpenAI takes.
    if (message.role === "system" && message.wire?.dialect === "responses") continue;
    if (open.size && message.role !== "user") yield `the call ${[...open]} has no result right after it`;
    for (const part of message.parts) {
      if (part.kind === "result" && !open.delete(part.callId))
        yield `the result ${part.callId} has no call right before it`;
      if (part.kind !== "result" && open.size && message.role === "user")
        yield "tool results must come first in their message";
      if (part.kind !== "call") continue;
      if (used.has(part.id) || !legalId.test(part.id)) yield `the call id ${part.id} is illegal or used twice`;
      used.add(part.id);
      open.add(part.id);
    }
  }
  if (open.size) yield `the call ${[...open]} has no result`;
}
