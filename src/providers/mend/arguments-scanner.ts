import type { FunctionTool } from "../../core/request.ts";
import { mayWrap, takesOnlyStructure } from "./arguments.ts";

const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT, COLON, COMMA] = Buffer.from('"\\[]{}:,');
const SPACE = 0x20;

/** Follows a call's arguments as they are written, to say how much of them no mending would change. */
export class ArgumentsScanner {
  /** How many characters can go to the client. It stops growing at the first doubt. */
  safe = 0;
  readonly #tool: FunctionTool;
  #doubted = false;
  #length = 0;
  #depth = 0;
  #inString = false;
  #escaped = false;
  /** Within the outer object: whether a field's name comes next, and the latest name. */
  #expectsName = false;
  #name = "";
  /** The first field's name has been read, and is no wrapper. */
  #plain = false;
  /** Where the latest comma is, until what follows shows that it isn't a trailing one. */
  #commaAt?: number;

  constructor(tool: FunctionTool) {
    this.#tool = tool;
  }

  /** Nothing more is safe. */
  doubt(): void {
    this.#doubted = true;
  }

  add(piece: string): void {
    let at = 0;
    while (at < piece.length && !this.#doubted) {
      const code = piece.charCodeAt(at);
      if (this.#inString) this.#readInString(code);
      else if (code > SPACE) this.#read(code, this.#length + at);
      if (!this.#doubted) at += 1;
    }
    if (this.#plain && at) this.safe = this.#commaAt ?? this.#length + at;
    this.#length += piece.length;
  }

  #readInString(code: number): void {
    if (this.#escaped) this.#escaped = false;
    else if (code === BACKSLASH) this.#escaped = true;
    else if (code === QUOTE) this.#inString = false;
    if (!this.#expectsName) return;
    if (this.#inString) this.#name += String.fromCharCode(code);
    else if (!this.#plain && mayWrap(this.#name, this.#tool)) this.doubt();
    else this.#plain = true;
  }

  #read(code: number, position: number): void {
    const closes = code === CLOSE_OBJECT || code === CLOSE_LIST;
    if (closes && this.#commaAt !== undefined) {
      this.doubt();
      return;
    }
    this.#commaAt = code === COMMA ? position : undefined;
    const isOuter = this.#depth === 1;
    if (this.#depth === 0) {
      // Only one object belongs here.
      if (code !== OPEN_OBJECT || this.#plain) this.doubt();
      this.#depth = 1;
      this.#expectsName = true;
    } else if (code === QUOTE) {
      this.#inString = true;
      if (this.#expectsName) this.#name = "";
      else if (isOuter && takesOnlyStructure(this.#tool, this.#name)) this.doubt();
    } else if (!this.#plain) this.doubt();
    else if (code === OPEN_OBJECT || code === OPEN_LIST) this.#depth += 1;
    else if (closes) this.#depth -= 1;
    else if (isOuter && (code === COLON || code === COMMA)) this.#expectsName = code === COMMA;
  }
}
