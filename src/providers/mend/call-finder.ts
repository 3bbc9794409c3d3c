import type { FunctionTool } from "../../core/request.ts";
import { markerMayStart, readCalls, type WrittenCall } from "./call-markup.ts";
import { Cursor } from "./cursor.ts";
import { isMeantAsCall } from "./intent.ts";
import { Quoting } from "./quoting.ts";

const [LESS_THAN, OPEN_LIST] = [0x3c, 0x5b];
const INDENTED = /^(?:\s*\n)?(?: {4}|\t)[^\S\n]*\S/;
/** Held text beyond this length is read again only once it has grown by a share, which keeps the work linear. */
const ALWAYS_REREAD = 256;
const GROWTH = 1.125;
/** One sentence, or as much of it as is worth waiting for. */
const SENTENCE = /.{0,160}?(?:[.!?](?=\s)|。|$)|.{160}/my;

/** Takes the calls out of a text, as it is written. Markup that is quoted or talked about stays in it. */
export class CallFinder {
  readonly #tools: readonly FunctionTool[];
  readonly #quoting = new Quoting();
  /** Nothing but white space has been let through. */
  #atStart = true;
  /** Text that may be the beginning of a call. */
  #held = "";
  #rereadAt = 0;
  readonly #calls: WrittenCall[] = [];
  #hasMentioned = false;

  constructor(tools: readonly FunctionTool[]) {
    this.#tools = tools;
  }

  /** Takes the next piece, and returns the text that is now known to be no call. */
  add(piece: string): string {
    const text = this.#held + piece;
    if (text.length < this.#rereadAt) {
      this.#held = text;
      return "";
    }
    if (this.#atStart || nextMarker(text, 0) < text.length) return this.#search(text, false);
    this.#held = "";
    this.#quoting.add(text);
    return text;
  }

  /** The text is over. Returns what was held of it, and all its calls. */
  end(): { readonly text: string; readonly calls: readonly WrittenCall[] } {
    return { text: this.#search(this.#held, true), calls: this.#calls.splice(0) };
  }

  #search(text: string, isOver: boolean): string {
    let prose = "";
    let passed = 0;
    const passTo = (end: number) => {
      const piece = text.slice(passed, end);
      this.#quoting.add(piece);
      prose += piece;
      passed = end;
    };
    let at = this.#atStart ? 0 : nextMarker(text, 0);
    while (at < text.length) {
      passTo(at);
      const cursor = new Cursor(text, at);
      const isQuoted = this.#atStart ? INDENTED.test(text) : this.#quoting.isQuoted;
      // Markup in mid-sentence is read all the same, so that no inner part of it is taken for a call.
      const calls = isQuoted ? undefined : readCalls(cursor, this.#tools, this.#atStart);
      const end = cursor.at;
      const after = calls ? cursor.skipSpace() + cursor.run(SENTENCE) : "";
      if (!isOver && cursor.needsMoreText) break;
      if (calls && this.#isMeant(after)) {
        for (const call of calls) this.#calls.push(call);
        // The line break after the markup is kept only where the text on either side would run together.
        passed = /[^\n]$/.test(this.#quoting.recent) ? end : end + after.length - after.trimStart().length;
      } else if (calls) this.#hasMentioned = true;
      this.#atStart = false;
      at = nextMarker(text, Math.max(end, at + 1));
    }
    passTo(at);
    this.#held = text.slice(at);
    this.#rereadAt = this.#held.length > ALWAYS_REREAD ? this.#held.length * GROWTH : 0;
    return prose;
  }

  #isMeant(after: string): boolean {
    const { isMidSentence, recent } = this.#quoting;
    return !isMidSentence && isMeantAsCall({ before: recent, after, followsMention: this.#hasMentioned });
  }
}

/** The calls that a whole text ends with. None if any prose follows a call. */
export function callsEnding(text: string, tools: readonly FunctionTool[]): readonly WrittenCall[] {
  const finder = new CallFinder(tools);
  const passed = finder.add(text);
  const { text: held, calls } = finder.end();
  return text.startsWith((passed + held).trimEnd()) ? calls : [];
}

function nextMarker(text: string, from: number): number {
  for (let at = from; at < text.length; at += 1) {
    const code = text.charCodeAt(at);
    if ((code === LESS_THAN || code === OPEN_LIST) && markerMayStart(text, at)) return at;
  }
  return text.length;
}
