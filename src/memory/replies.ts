import { hash } from "node:crypto";
import { isMinted } from "../core/ids.ts";
import { isCall, type Message, type Part, textOf } from "../core/transcript.ts";

/** The key of a reply's record, and whether that is a call id that we minted. */
export type ReplyKey = { readonly key: string; readonly minted: boolean };

/** The assistant's messages from `start` up to `end`. */
export type Span = ReplyKey & { readonly start: number; readonly end: number };

/** Claude Code rewrites this line of its system prompt within a conversation. */
const VOLATILE = /^x-anthropic-billing-header:.*/;

/** A client may send back the name that we gave its conversation, having begun without it. */
const OUR_NAME = /^conv_[0-9a-z]{29}$/;

/**
 * Names each reply in a history by what every client replays. That is a call id that we minted or, for a reply
 * without one, a hash of the text so far. Clients rearrange a reply's whitespace and blocks, drop its thinking, and
 * trim old tool results, so none of those count; a minted id stands for all that came before it.
 */
export class ReplyKeys {
  readonly spans: Span[] = [];
  /** Where the assistant's messages at the end of the history begin. The coming reply continues them. */
  readonly tailStart: number;
  #tail: Part[] = [];
  /** The last reply's key, and all that has been said since. */
  #since = "";

  /** Until an id is minted, only the client's name for a conversation sets it apart from one that reads the same. */
  constructor(messages: readonly Message[], conversation = "") {
    if (!OUR_NAME.test(conversation)) this.#since = conversation;
    let start = 0;
    messages.forEach(({ role, parts }, index) => {
      if (role === "assistant") {
        for (const part of parts) this.#tail.push(part);
        return;
      }
      if (start < index) this.#closeReply(start, index);
      start = index + 1;
      this.#since += `\0${role}${parts.map(contentOf).join("")}`;
    });
    this.tailStart = start;
    if (start < messages.length) this.spans.push({ start, end: messages.length, ...this.next([]) });
  }

  /** The key of a reply with these parts that follows the history. */
  next(parts: readonly Part[]): ReplyKey {
    const reply = this.#tail.concat(parts);
    const calls = reply.filter(isCall);
    const minted = calls.find(({ id }) => isMinted(id));
    if (minted) return { key: minted.id, minted: true };
    const said = `\0${unspaced(textOf(reply))}\0${calls.map(({ id, name }) => id + name)}`;
    return { key: keyOf(this.#since + said), minted: false };
  }

  #closeReply(start: number, end: number): void {
    const { key, minted } = this.next([]);
    this.spans.push({ start, end, key, minted });
    this.#since = key;
    // A reply is still found after its arguments are edited, but what follows it depends on them.
    for (const call of minted ? [] : this.#tail.filter(isCall)) this.#since += unspaced(call.arguments);
    this.#tail = [];
  }
}

const keyOf = (text: string) => hash("sha256", text, "base64url").slice(0, 32);

export const unspaced = (text: string): string => text.replace(/\s+/g, "");

function contentOf(part: Part): string {
  if (part.kind === "text") return part.text.replace(VOLATILE, "").trim();
  // Results are the bulk of a history, and joining them to other text would copy them.
  if (part.kind === "result") return isMinted(part.callId) ? "" : keyOf(part.content.map(contentOf).join(""));
  if (part.kind === "image" || part.kind === "file") return "url" in part.source ? part.source.url : part.source.base64;
  // Audio and uploaded files differ only in fields that we don't read. Cache marks move from request to request.
  if (part.kind === "opaque") return JSON.stringify({ ...part.wire?.json, cache_control: undefined });
  return "";
}
