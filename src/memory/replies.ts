import { isMinted } from "../core/ids.ts";
import { type Call, isCall, type Message, type Part } from "../core/transcript.ts";
import { digestOf, hashOf, replyWords, unspaced } from "./digests.ts";

/** The key of a reply's record, and whether that is a call id that we minted. */
export type ReplyKey = { readonly key: string; readonly minted: boolean };

/** The assistant's messages from `start` up to `end`. */
export type ReplySpan = ReplyKey & { readonly start: number; readonly end: number };

/** A client may send back the name that we gave its conversation, having begun without it. */
const OUR_NAME = /^conv_[0-9a-z]{29}$/;

/** The name of a conversation, if the client chose it. */
export const chosenName = (conversation = ""): string => (OUR_NAME.test(conversation) ? "" : conversation);

const hasMintedId = (part: Part): part is Call => isCall(part) && isMinted(part.id);

/**
 * Names each reply in a history by what every client replays. A call id that we minted went to one client alone, and
 * stands for all that came before it. A reply without one is named by a hash of all that was said since the last such
 * id. So an agent's history, in which nearly every reply has one, is hardly read at all.
 */
export class ReplyKeys {
  readonly spans: ReplySpan[] = [];
  /** Where the assistant's messages at the end of the history begin. The coming reply continues them. */
  readonly #tailStart: number;
  readonly #tail: Part[] = [];
  /** Stands for the history up to `#lastEnd`, which is where the last reply ended. */
  #before: string;
  #lastEnd = 0;
  readonly #messages: readonly Message[];

  /** `origin` sets a conversation apart from another that reads the same, until an id is minted. */
  constructor(messages: readonly Message[], origin = "") {
    this.#messages = messages;
    this.#before = origin;
    let start = 0;
    messages.forEach((message, index) => {
      if (message.role === "assistant") {
        for (const part of message.parts) this.#tail.push(part);
        return;
      }
      if (start < index) this.#closeReply(start, index);
      start = index + 1;
    });
    this.#tailStart = start;
    if (start < messages.length) this.spans.push({ start, end: messages.length, ...this.next([]) });
  }

  /** The key of a reply with these parts that follows the history. */
  next(parts: readonly Part[]): ReplyKey {
    return this.#keyOf(this.wholeReply(parts), this.#tailStart);
  }

  /** The coming reply as its client will hold it: what the history has of it already, and then these parts. */
  wholeReply(parts: readonly Part[]): Part[] {
    return this.#tail.concat(parts);
  }

  #keyOf(reply: readonly Part[], start: number): ReplyKey {
    const minted = reply.find(hasMintedId);
    if (minted) return { key: minted.id, minted: true };
    const saidSince = this.#messages.slice(this.#lastEnd, start);
    return { key: hashOf(`${this.#before}\0${saidSince.map(digestOf)}${replyWords(reply)}`), minted: false };
  }

  #closeReply(start: number, end: number): void {
    const { key, minted } = this.#keyOf(this.#tail, start);
    this.spans.push({ start, end, key, minted });
    this.#before = key;
    // A reply is still found after its arguments are edited, but what follows it depends on them.
    if (!minted) this.#before += this.#tail.filter(isCall).map((call) => unspaced(call.arguments));
    this.#tail.length = 0;
    this.#lastEnd = end;
  }
}
