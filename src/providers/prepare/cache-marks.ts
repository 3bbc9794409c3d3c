import { extend } from "../../core/extend.ts";
import type { ModelRequest } from "../../core/request.ts";
import { type Message, preambleLength } from "../../core/transcript.ts";

const hasMarks = ({ tools, cache }: ModelRequest, messages: readonly Message[]): boolean =>
  cache !== undefined ||
  tools.some((tool) => tool.kind !== "hosted" && tool.cache) ||
  messages.some(({ parts }) =>
    parts.some((part) => part.cache || (part.kind === "result" && part.content.some((inner) => inner.cache))),
  );

/**
 * Marks the system prompt, the end of the previous prompt and the end of this one, unless the client set marks of its
 * own. A mark finds an earlier one only within 20 blocks, which one round of parallel calls can exceed.
 */
export function withCacheMarks(request: ModelRequest, messages: readonly Message[]): readonly Message[] {
  if (hasMarks(request, messages)) return messages;
  const lastReply = messages.findLastIndex((message) => message.role === "assistant");
  const ends = [preambleLength(messages) - 1, lastReply - 1, messages.length - 1];
  return messages.map((message, index) => {
    const last = message.parts.at(-1);
    if (!last || !ends.includes(index) || last.kind === "reasoning") return message;
    return { ...message, parts: message.parts.with(-1, extend(last, { cache: {} })) };
  });
}
