import {
  type Call,
  isMedia,
  type Message,
  type Part,
  type Result,
  resultOf,
  text,
  textOf,
} from "../../core/transcript.ts";
import { isSameList } from "../../reuse/lasting.ts";

/**
 * Gives every call a result right after it, as every provider demands. A late result is moved up, a missing one is
 * supplied, and one without a call becomes text. A sound history comes out as it went in.
 */
export const withResultsInPlace = (messages: readonly Message[]): readonly Message[] =>
  isAnsweredInOrder(messages) ? messages : repaired(messages);

/** Whether each reply's calls are followed at once by their results, in the same order, and there are no others. */
function isAnsweredInOrder(messages: readonly Message[]): boolean {
  const calls: string[] = [];
  let answered = 0;
  for (const { role, parts } of messages) {
    if (role !== "user" && answered < calls.length) return false;
    for (const part of parts) {
      if (part.kind === "call" && role === "assistant") calls.push(part.id);
      else if (part.kind === "result" && role === "user" && part.callId === calls[answered]) answered += 1;
      else if (part.kind === "call" || part.kind === "result" || (role === "user" && answered < calls.length))
        return false;
    }
  }
  return answered === calls.length;
}

function repaired(messages: readonly Message[]): Message[] {
  const { results, calls } = pairUp(messages);
  /** The calls that still need their result. */
  const open = new Set<Call>();
  const prepared: Message[] = [];

  function answer(call: Call): Result {
    open.delete(call);
    return results.get(call) ?? resultOf(call.id, "No result was recorded for this call.", true);
  }
  const answerOpen = () => [...open].map(answer);

  for (const message of messages) {
    if (open.size && message.role !== "user") prepared.push({ role: "user", parts: answerOpen() });
    const parts: Part[] = [];
    for (const part of message.parts) {
      const call = part.kind === "result" ? calls.get(part) : undefined;
      if (call) {
        if (open.has(call)) parts.push(answer(call));
        continue;
      }
      if (open.size && message.role === "user") for (const result of answerOpen()) parts.push(result);
      if (part.kind === "result") parts.push(...orphaned(part));
      else if (part.kind !== "call") parts.push(part);
      else if (message.role === "assistant") {
        open.add(part);
        parts.push(part);
      }
    }
    if (isSameList(parts, message.parts)) prepared.push(message);
    else if (parts.length) prepared.push({ ...message, parts });
  }
  if (open.size) prepared.push({ role: "user", parts: answerOpen() });
  return prepared;
}

/** A result answers the latest message that made a call with its id. */
function pairUp(messages: readonly Message[]) {
  const results = new Map<Call, Result>();
  const calls = new Map<Result, Call>();
  const waiting = new Map<string, { readonly message: Message; readonly calls: Call[] }>();
  for (const message of messages) {
    for (const part of message.parts) {
      if (part.kind === "call" && message.role === "assistant") {
        const same = waiting.get(part.id);
        if (same?.message === message) same.calls.push(part);
        else waiting.set(part.id, { message, calls: [part] });
      }
      const call = part.kind === "result" && message.role === "user" && waiting.get(part.callId)?.calls.shift();
      if (!call) continue;
      results.set(call, part);
      calls.set(part, call);
    }
  }
  return { results, calls };
}

const orphaned = (result: Result): Part[] => [
  text(`[The result of an earlier tool call]\n${textOf(result.content, "\n")}`),
  ...result.content.filter(isMedia),
];
