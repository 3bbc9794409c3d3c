/** A fence may sit in a list item or a quotation. */
const FENCE = /^[\s>]*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}|~{3,})(.*)$/s;
const QUOTED_LINE = /^(?: {0,3}>| {4}|\t)/;
const MID_SENTENCE = /[\p{L}\p{N},] $|['‘«「(]$/u;
const MARKS = /\\.|`+|["“”]|<\/?(?:pre|code|blockquote)\b/g;

/** Follows Markdown as it is written, to tell a model's own words from what it quotes. */
export class Quoting {
  /** Text that hasn't been looked at. Most replies never need it to be. */
  #unread = "";
  #line = "";
  /** How much of the line has been searched for marks. */
  #searched = 0;
  #fence?: string;
  /** What would close the code span, quotation or HTML element that is open. */
  #closer?: string;

  add(text: string): void {
    this.#unread += text;
  }

  /** Whether what comes next is in a code block, a code span or a quotation. */
  get isQuoted(): boolean {
    const [first = "", ...others] = this.#unread.split("\n");
    this.#unread = "";
    this.#line += first;
    for (const line of others) {
      this.#endLine();
      [this.#line, this.#searched] = [line, 0];
    }
    const start = this.#line.slice(0, 80);
    if (this.#fence || FENCE.test(start) || QUOTED_LINE.test(start)) return true;
    this.#readMarks();
    return this.#closer !== undefined;
  }

  /** Whether what comes next is a word of a sentence. It is asked after `isQuoted`. */
  get isMidSentence(): boolean {
    return MID_SENTENCE.test(this.#line.slice(-2));
  }

  #endLine(): void {
    const [, fence, after = ""] = FENCE.exec(this.#line) ?? [];
    if (this.#fence) {
      if (fence?.startsWith(this.#fence) && !after.trim()) this.#fence = undefined;
    } else if (fence && !after.includes("`")) this.#fence = fence;
    else if (this.#line.trim()) this.#readMarks();
    // A stray quotation mark or backtick reaches no further than its paragraph.
    else if (!this.#closer?.startsWith("<")) this.#closer = undefined;
  }

  #readMarks(): void {
    for (const [mark] of this.#line.slice(this.#searched).matchAll(MARKS)) {
      if (mark === this.#closer) this.#closer = undefined;
      else this.#closer ??= closerOf(mark);
    }
    this.#searched = this.#line.length;
  }
}

function closerOf(mark: string): string | undefined {
  if (mark.startsWith("`") || mark === '"') return mark;
  if (mark === "“") return "”";
  return /^<\w/.test(mark) ? `</${mark.slice(1)}` : undefined;
}
