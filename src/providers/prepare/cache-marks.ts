import { extend } from "../../core/extend.ts";
import type { ModelRequest } from "../../core/request.ts";
import { type CacheMark, type Message, type Part, preambleLength } from "../../core/transcript.ts";

/** Anthropic rejects a request with more. */
const MOST_MARKS = 4;

const marksOf = (part: Part): (CacheMark | undefined)[] =>
  part.kind === "result" ? [...part.content.map((inner) => inner.cache), part.cache] : [part.cache];

const hasMark = (part: Part): boolean =>
  part.cache !== undefined || (part.kind === "result" && part.content.some(hasMark));

const hasMarks = ({ tools, cache }: ModelRequest, messages: readonly Message[]): boolean =>
  cache !== undefined ||
  tools.some((tool) => tool.kind !== "hosted" && tool.cache) ||
  messages.some(({ parts }) => parts.some(hasMark));

const marksAmong = (messages: readonly Message[]): CacheMark[] =>
  messages.flatMap(({ parts }) => parts.flatMap(marksOf)).filter((mark) => mark !== undefined);

/**
 * Marks the system prompt, the end of this model's previous prompt and the end of this one, unless the client set marks
 * of its own. A mark finds an earlier one only within 20 blocks, which one round of parallel calls can exceed.
 */
export function withCacheMarks(request: ModelRequest, messages: readonly Message[]): readonly Message[] {
  const { repliesByOthers = 0, tools, cache } = request;
  if (!hasMarks(request, messages)) {
    if (!request.cachePrompt) return messages;
    const ends = [preambleLength(messages) - 1, promptEnd(messages, repliesByOthers), messages.length - 1];
    return marked(messages, ends, {});
  }
  if (!repliesByOthers) return messages;
  // The client assumes that this model wrote the last reply, so its marks lie too far past this model's cached prompt.
  const onTools = tools.filter((tool) => tool.kind !== "hosted" && tool.cache).length;
  if (marksAmong(messages).length + onTools + (cache ? 1 : 0) >= MOST_MARKS) return messages;
  const end = promptEnd(messages, repliesByOthers);
  // A mark may not outlast an earlier one, so this one lasts as long as the next.
  return marked(messages, [end], marksAmong(messages.slice(end + 1))[0] ?? cache ?? {});
}

/** The index of the message before the latest reply, passing over `skipped` replies. Negative if there is none. */
function promptEnd(messages: readonly Message[], skipped: number): number {
  let passed = 0;
  return messages.findLastIndex(({ role }) => role === "assistant" && passed++ === skipped) - 1;
}

const marked = (messages: readonly Message[], ends: readonly number[], cache: CacheMark) =>
  messages.map((message, index) => {
    const last = message.parts.at(-1);
    if (!last || !ends.includes(index) || last.kind === "reasoning" || last.cache) return message;
    return { ...message, parts: message.parts.with(-1, extend(last, { cache })) };
  });
