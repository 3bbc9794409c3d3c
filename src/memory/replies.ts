import { createHash, type Hash } from "node:crypto";
import { isMinted } from "../core/ids.ts";
import { isCall, type Message, type Part } from "../core/transcript.ts";

/** The assistant's messages from `start` up to `end`, and the key that their record would have. */
export type Span = { readonly start: number; readonly end: number; readonly key: string; readonly minted: boolean };

/** Claude Code rewrites this line of its system prompt within a conversation. */
const VOLATILE = /^x-anthropic-billing-header:/;

/**
 * Names each reply in a history by what every client replays. That is a call id that we minted or, for a reply
 * without one, a hash of the text so far. Clients rearrange a reply's whitespace and blocks, drop its thinking, and
 * trim old tool results, so none of those count; a minted id stands for all that came before it.
 */
export class ReplyKeys {
  readonly spans: Span[] = [];
  #hash: Hash = createHash("sha256");
  /** The assistant's messages at the end of the history, which the coming reply will continue. */
  #tail: Part[] = [];
  readonly tailStart: number;

  constructor(messages: readonly Message[]) {
    let start = 0;
    messages.forEach(({ role, parts }, index) => {
      if (role === "assistant") {
        for (const part of parts) this.#tail.push(part);
        return;
      }
      if (start < index) this.#closeReply(start, index);
      start = index + 1;
      this.#hash.update(`\0${role}${parts.map(contentOf).join("")}`);
    });
    this.tailStart = start;
    if (start < messages.length) this.spans.push({ start, end: messages.length, ...this.next([]) });
  }

  /** The key of a reply with these parts that follows the history. */
  next(parts: readonly Part[]): { key: string; minted: boolean } {
    const reply = this.#tail.concat(parts);
    const id = reply.filter(isCall).findLast((call) => isMinted(call.id))?.id;
    if (id) return { key: id, minted: true };
    const said = reply.map((part) => (part.kind === "text" ? part.text.replace(/\s+/g, "") : "")).join("");
    const calls = reply.filter(isCall).map((call) => call.id + call.name);
    return { key: this.#hash.copy().update(`\0${said}\0${calls}`).digest("base64url").slice(0, 32), minted: false };
  }

  #closeReply(start: number, end: number): void {
    const { key, minted } = this.next([]);
    this.spans.push({ start, end, key, minted });
    this.#tail = [];
    if (minted) this.#hash = createHash("sha256");
    this.#hash.update(key);
  }
}

function contentOf(part: Part): string {
  if (part.kind === "text") return VOLATILE.test(part.text) ? "" : part.text.trim();
  if (part.kind === "result") return isMinted(part.callId) ? "" : part.content.map(contentOf).join("");
  if (part.kind === "image" || part.kind === "file") return "url" in part.source ? part.source.url : part.source.base64;
  return part.kind === "opaque" ? (part.text ?? part.label) : "";
}
