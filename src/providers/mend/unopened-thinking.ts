// DeepSeek-R1's and Qwen's templates end the prompt with `<think>`, so the reply has only the closing tag.
import type { ReplyEvent } from "../../core/events.ts";
import type { Stage } from "./stage.ts";

const [OPENING, CLOSING] = ["<think>", "</think>"];

/** Where the answer begins in a text that opens in thinking, and else 0. Text may also quote or discuss the tag. */
export function endOfUnopenedThinking(text: string): number {
  const at = text.indexOf(CLOSING);
  if (at < 0) return 0;
  const [before, end] = [text.slice(0, at), at + CLOSING.length];
  const standsApart =
    /(?:^|[\n.!?。])$/.test(before.slice(-1)) || /^\S\r?\n/.test(before.slice(-1) + text.slice(end, end + 2));
  const isInCodeBlock = before.split("```").length % 2 === 0;
  return standsApart && !isInCodeBlock && !before.includes(OPENING) ? end : 0;
}

/** Holds a reply's first text until it shows whether it is such thinking, and then gives that its opening tag. */
export class UnopenedThinkingStage implements Stage {
  readonly #next: Stage;
  /** Undefined once it is settled. */
  #held?: ReplyEvent[] = [];
  #text = "";
  /** The end of the text, in which a closing tag may be arriving. */
  #tail = "";

  constructor(next: Stage) {
    this.#next = next;
  }

  take(event: ReplyEvent): void {
    const held = this.#held;
    if (!held) this.#next.take(event);
    else if (held.length) this.#hold(event, held);
    else if (event.type === "open" && event.part.kind === "text") held.push(event);
    else {
      // A server that sends thinking as a part of its own leaves none in the text.
      if (event.type === "open") this.#held = undefined;
      this.#next.take(event);
    }
  }

  #hold(event: ReplyEvent, held: ReplyEvent[]): void {
    held.push(event);
    if (event.type === "delta") {
      this.#text += event.text;
      this.#tail = this.#tail.slice(-CLOSING.length - 1) + event.text;
    }
    // What follows the tag helps to tell, so two more characters are waited for.
    if (event.type !== "close" && !this.#tail.slice(0, -2).includes(CLOSING)) return;
    if (endOfUnopenedThinking(this.#text)) held.splice(1, 0, { type: "delta", text: OPENING });
    this.#held = undefined;
    for (const each of held) this.#next.take(each);
  }
}
