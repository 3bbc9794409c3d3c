import type { FunctionTool } from "../../core/request.ts";
import { markerMayStart, readCalls, type WrittenCall } from "./call-markup.ts";
import { Cursor } from "./cursor.ts";
import { Quoting } from "./quoting.ts";

const [LESS_THAN, OPEN_LIST] = [0x3c, 0x5b];
const INDENTED = /^[\r\n]*(?: {4}|\t)/;
/** Held text beyond this length is read again only once it has grown by a share, which keeps the work linear. */
const ALWAYS_REREAD = 256;
const GROWTH = 1.125;

/**
 * Finds the calls that end a text, as it is written. A template ends the reply with its calls, so markup that prose
 * follows is something that the model is talking about, as is markup that is quoted.
 */
export class CallFinder {
  readonly #tools: readonly FunctionTool[];
  readonly #quoting = new Quoting();
  /** Nothing but white space has been let through. */
  #atStart = true;
  /** Text that may be the beginning of a call. */
  #held = "";
  #rereadAt = 0;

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
    if (this.#atStart || nextMarker(text, 0) < text.length) return this.#search(text, false).text;
    this.#held = "";
    this.#quoting.add(text);
    return text;
  }

  /** The text is over. Returns what was held, as text and calls. */
  end(): SearchResult {
    return this.#search(this.#held, true);
  }

  #search(text: string, isOver: boolean): SearchResult {
    let passed = 0;
    const passTo = (end: number) => {
      this.#quoting.add(text.slice(passed, end));
      passed = end;
    };
    let calls: readonly WrittenCall[] = [];
    let at = this.#atStart ? 0 : nextMarker(text, 0);
    while (at < text.length) {
      passTo(at);
      const cursor = new Cursor(text, at);
      const isQuoted = this.#atStart ? INDENTED.test(text) : this.#quoting.isQuoted;
      const read = isQuoted ? undefined : readCalls(cursor, this.#tools, this.#atStart);
      if (!isOver && cursor.needsMoreText) break;
      // Markup in mid-sentence is read all the same, so that no inner part of it is taken for a call.
      if (read && !this.#quoting.isMidSentence) {
        calls = read;
        break;
      }
      this.#atStart = false;
      at = nextMarker(text, Math.max(cursor.at, at + 1));
    }
    passTo(at);
    this.#held = isOver ? "" : text.slice(at);
    this.#rereadAt = this.#held.length > ALWAYS_REREAD ? this.#held.length * GROWTH : 0;
    return { text: text.slice(0, at), calls };
  }
}

type SearchResult = { readonly text: string; readonly calls: readonly WrittenCall[] };

function nextMarker(text: string, from: number): number {
  for (let at = from; at < text.length; at += 1) {
    const code = text.charCodeAt(at);
    if ((code === LESS_THAN || code === OPEN_LIST) && markerMayStart(text, at)) return at;
  }
  return text.length;
}
