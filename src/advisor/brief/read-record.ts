// The advisor's tool for what a focused brief left out.
import { estimateText } from "../../core/estimate.ts";
import { type JsonObject, stringOf } from "../../core/json.ts";
import type { FunctionTool } from "../../core/request.ts";
import { type Part, text } from "../../core/transcript.ts";
import { maskedFrom } from "../../redact/mask-ends.ts";
import type { Redactor } from "../../redact/redactor.ts";
import { blockOf, mediaIn, renderBlock } from "./blocks.ts";
import type { RecordItem } from "./record.ts";

export const READ_RECORD: FunctionTool = {
  kind: "function",
  name: "read_record",
  description: "Shows items of the record in full, or finds text anywhere in it.",
  schema: {
    type: "object",
    properties: {
      items: { type: "string", description: 'Item numbers, such as "12" or "3, 20-25".' },
      search: { type: "string", description: "Text to find." },
      offset: { type: "integer", description: "Where in the first item to go on from." },
    },
  },
};

export type ReadRecordOptions = { readonly tokens: number; readonly redact: Redactor };

const MOST_MATCHES = 20;
/** Characters on each side of a match. */
const AROUND_MATCH = 200;
const [LABEL_TOKENS, MEDIA_TOKENS] = [30, 1600];

/** Answers one call in about `tokens`. A call that names nothing reads from the start. */
export function readRecord(record: readonly RecordItem[], input: JsonObject, options: ReadRecordOptions): Part[] {
  const ranges = Array.from(String(input.items ?? input.item ?? "").matchAll(/(\d+)(?:\s*[-–]\s*#?(\d+))?/g));
  const isNamed = ({ number }: RecordItem) =>
    ranges.some(([, from, to = from]) => number >= Number(from) && number <= Number(to));
  const items = ranges.length ? record.filter(isNamed) : record;
  const search = stringOf(input.search);
  const parts = search ? matches(items, search, options) : pages(items, Number(input.offset) || 0, options);
  return parts.length ? parts : [text(search ? "That text is not there." : "The record has no such item.")];
}

function pages(items: readonly RecordItem[], offset: number, { tokens, redact }: ReadRecordOptions): Part[] {
  const parts: Part[] = [];
  let left = tokens;
  let skip = Math.max(0, Math.floor(offset));
  // A call and its result share a number, so an offset runs on from the one into the other.
  let number = -1;
  let passed = 0;
  for (const item of items) {
    const block = blockOf(item);
    if (item.number !== number) {
      number = item.number;
      passed = 0;
    }
    const start = Math.min(skip, block.text.length);
    skip -= start;
    if (!start || start < block.text.length) {
      const density = (block.text.length + 1) / (estimateText(block.text) + 1);
      const length = Math.max(0, Math.floor((left - LABEL_TOKENS) * density));
      const shown = length ? maskedFrom(block.text, start, length, redact) : "";
      if (length) parts.push(text(renderBlock({ ...block, text: shown })), ...mediaIn(block));
      if (!length || start + length < block.text.length)
        return [...parts, text(`[There is more: ask for item ${number} at offset ${passed + start + length}.]`)];
      left -= LABEL_TOKENS + estimateText(shown) + item.media.length * MEDIA_TOKENS;
    }
    passed += block.text.length;
  }
  return parts;
}

/** The newest first. A match inside a secret is none, or searching could spell the secret out. */
function matches(items: readonly RecordItem[], search: string, { tokens, redact }: ReadRecordOptions): Part[] {
  const pattern = new RegExp(search.slice(0, AROUND_MATCH).replace(/[^\w\s]/g, "\\$&"), "i");
  const most = Math.min(MOST_MATCHES, Math.ceil(tokens / AROUND_MATCH));
  const parts: Part[] = [];
  for (const item of items.toReversed()) {
    const at = item.text.search(pattern);
    if (at < 0) continue;
    const start = Math.max(0, at - AROUND_MATCH);
    const shown = maskedFrom(item.text, start, 2 * AROUND_MATCH + search.length, redact);
    if (pattern.test(shown)) parts.push(text(renderBlock({ ...blockOf(item), text: `…${shown}…` })));
    if (parts.length === most) return [...parts, text("[Older items were not searched. Name some to search them.]")];
  }
  return parts;
}
