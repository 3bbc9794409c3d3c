import type { Message, Part } from "../../core/transcript.ts";

type Growing = Message & { readonly parts: Part[] };

/** Joins a log's pieces into the messages that the agent sent its model. */
export class LoggedTranscript {
  readonly messages: Growing[] = [];
  #reply?: { readonly id?: string; readonly message: Growing };

  /** The latest reply, even if results have followed it. */
  get reply(): Message | undefined {
    return this.#reply?.message;
  }

  /** Whether a piece of this reply would begin a message. The results of its first calls may come before its last. */
  beginsReply(id: string | undefined): boolean {
    return id === undefined ? this.messages.at(-1)?.role !== "assistant" : id !== this.#reply?.id;
  }

  /** Returns the message that the piece is now part of. A checkpoint's mark stays a message of its own. */
  add(piece: Message, reply?: string): Message {
    const joined = this.#joinedBy(piece, reply);
    if (joined) {
      for (const part of piece.parts) joined.parts.push(part);
      return joined;
    }
    const message = { ...piece, parts: [...piece.parts] };
    this.messages.push(message);
    if (piece.role === "assistant") this.#reply = { id: reply, message };
    return message;
  }

  #joinedBy({ role, trigger }: Message, reply: string | undefined): Growing | undefined {
    if (role === "assistant") return this.beginsReply(reply) ? undefined : this.#reply?.message;
    const last = this.messages.at(-1);
    return last?.role === role && !last.trigger && !trigger ? last : undefined;
  }
}
