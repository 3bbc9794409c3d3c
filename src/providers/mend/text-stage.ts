import { eventsOf, type ReplyEvent } from "../../core/events.ts";
import type { FunctionTool } from "../../core/request.ts";
import type { Text } from "../../core/transcript.ts";
import { CallFinder, callsEnding } from "./call-finder.ts";
import type { WrittenCall } from "./call-markup.ts";
import { Cursor } from "./cursor.ts";
import type { Stage, StageOptions } from "./stage.ts";

/** How templates open thinking, and how they close it. */
const THINKING = new Map([
  ["<think>", "</think>"],
  ["<seed:think>", "</seed:think>"],
  ["[THINK]", "[/THINK]"],
  ["◁think▷", "◁/think▷"],
  ["<|channel>thought", "<channel|>"],
  ["<|channel|>analysis<|message|>", "<|end|>"],
]);
/** Harmony's heading for the answer. */
const ANSWER_HEADINGS = ["<|start|>assistant<|channel|>final<|message|>", "<|channel|>final<|message|>"];
const OPENINGS = [...THINKING.keys(), ...ANSWER_HEADINGS];
/** No template puts more white space than this before its thinking. */
const MAX_BLANK = 64;

type Delta = ReplyEvent & { type: "delta" };

/** Takes thinking from the start of a reply's text, and calls from the rest. The calls follow all the text. */
export class TextStage implements Stage {
  readonly #options: StageOptions;
  readonly #tools: readonly FunctionTool[];
  readonly #finder?: CallFinder;
  /** `opening` lasts until the reply's text has shown whether it begins with thinking. */
  #phase: "opening" | "thinking" | "answer" = "opening";
  #thinkingEnd = "";
  #thought = "";
  /** Text that may be the beginning of a marker for thinking. */
  #held = "";
  /** The text part that the model is writing. It is opened only once some of it is known to be text. */
  #part?: Text;
  #unopened: ReplyEvent[] = [];
  #passed = "";
  #changed = false;
  /** The calls that ended thinking which was never closed. Only the reply's ending shows whether they were meant. */
  #afterThought: readonly WrittenCall[] = [];

  /** `tools` are those that a call in the text may name. */
  constructor(tools: readonly FunctionTool[], options: StageOptions) {
    this.#options = options;
    this.#tools = tools;
    this.#finder = tools.length ? new CallFinder(tools) : undefined;
  }

  take(event: ReplyEvent): void {
    if (event.type === "open") this.#afterThought = [];
    if (event.type === "open" && event.part.kind === "text" && !event.part.refusal) {
      this.#part = event.part;
      this.#unopened = [event];
      this.#passed = "";
      this.#changed = false;
    } else if (!this.#part) this.#options.emit(event);
    else if (event.type === "delta") this.#write(event);
    else if (event.type === "close") this.#close(event);
    else if (this.#unopened.length && this.#phase !== "thinking") this.#unopened.push(event);
    else this.#options.emit(event);
  }

  /** For a reply that the model ended by itself. In one that was cut, it might have thought better of these calls. */
  finish(): void {
    this.#emitCalls(this.#afterThought);
  }

  #write(event: Delta): void {
    const piece = this.#phase === "answer" ? event.text : this.#afterThinking(event.text, false);
    const text = this.#finder && piece ? this.#finder.add(piece) : piece;
    if (text) this.#pass(text === event.text ? event : { type: "delta", text });
  }

  #pass(event: Delta): void {
    if (this.#unopened.length) this.#open();
    this.#passed += event.text;
    this.#options.emit(event);
  }

  #open(): void {
    for (const event of this.#unopened.splice(0)) this.#options.emit(event);
  }

  /** Sends on any thinking, and returns what belongs to the answer. */
  #afterThinking(piece: string, isOver: boolean): string {
    let text = this.#held + piece;
    this.#held = "";
    while (this.#phase !== "answer") {
      if (this.#phase === "thinking") {
        const end = text.indexOf(this.#thinkingEnd);
        const thought = end >= 0 ? end : isOver ? text.length : startOfPartial(text, this.#thinkingEnd);
        this.#think(text.slice(0, thought), end >= 0 || isOver);
        if (end < 0) {
          this.#held = text.slice(thought);
          return "";
        }
        text = text.slice(end + this.#thinkingEnd.length);
      }
      // The blank line after thinking is the template's.
      const cursor = new Cursor(this.#changed ? text.replace(/^[\r\n]+/, "") : text);
      const mayOpen = cursor.skipSpace().length <= MAX_BLANK;
      const opening = mayOpen ? cursor.take(...OPENINGS) : undefined;
      if (mayOpen && !opening && cursor.needsMoreText && !isOver) {
        this.#held = cursor.text;
        return "";
      }
      text = opening ? cursor.text.slice(cursor.at) : cursor.text;
      this.#begin(opening, mayOpen && cursor.atEnd);
      if (!opening) break;
    }
    return text;
  }

  #begin(opening: string | undefined, isBlank: boolean): void {
    this.#thinkingEnd = THINKING.get(opening ?? "") ?? "";
    this.#phase = this.#thinkingEnd ? "thinking" : !opening && isBlank ? "opening" : "answer";
    if (!opening) return;
    this.#changed = true;
    this.#options.note("inline_thinking");
  }

  /** Thinking that is only white space, as Qwen writes with thinking off, makes no part. */
  #think(piece: string, ends: boolean): void {
    const { emit } = this.#options;
    const text = this.#thought ? piece : piece.trimStart();
    if (text && !this.#thought) emit({ type: "open", part: { kind: "reasoning", text: "" } });
    if (text) emit({ type: "delta", text });
    this.#thought += text;
    if (!ends) return;
    if (this.#thought) emit({ type: "close", part: { kind: "reasoning", text: this.#thought } });
    this.#thought = "";
    this.#phase = "opening";
  }

  /** Qwen may go from thinking to a call with no closing tag. A call that more thinking follows was only pondered. */
  #callsInOpenThinking(): readonly WrittenCall[] {
    return this.#finder && this.#phase === "thinking" ? callsEnding(this.#thought + this.#held, this.#tools) : [];
  }

  #close(event: ReplyEvent & { type: "close" }): void {
    const { emit } = this.#options;
    this.#afterThought = event.withdrawn ? [] : this.#callsInOpenThinking();
    const last = this.#phase === "answer" ? "" : this.#afterThinking("", true);
    const before = this.#finder && last ? this.#finder.add(last) : last;
    const { text: held = "", calls = [] } = this.#finder?.end() ?? {};
    if (before || held) this.#pass({ type: "delta", text: before + held });
    if (!this.#changed && !calls.length) {
      this.#open();
      emit(event);
    } else if (this.#passed) emit({ ...event, part: { kind: "text", text: this.#passed } });
    else for (const waiting of this.#unopened.splice(0)) if (waiting.type !== "open") emit(waiting);
    this.#part = undefined;
    if (!event.withdrawn) this.#emitCalls(calls);
  }

  #emitCalls(calls: readonly WrittenCall[]): void {
    const { emit, note } = this.#options;
    for (const { tool, arguments: json } of calls) {
      note("call_in_text");
      const { name, namespace } = tool;
      for (const each of eventsOf({ kind: "call", id: "", name, namespace, arguments: json })) emit(each);
    }
  }
}

/** Where the text ends in a beginning of `marker`, or else its length. */
function startOfPartial(text: string, marker: string): number {
  const at = text.lastIndexOf(marker.charAt(0));
  return at >= 0 && marker.startsWith(text.slice(at)) ? at : text.length;
}
