/** A fence may sit in a list item or a quotation. */
const FENCE = /^[\s>]*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}|~{3,})(.*)$/s;
const QUOTED_LINE = /^(?: {0,3}>| {4}|\t)/;
const MID_SENTENCE = /[\p{L}\p{N},] $|['‘«「(]$/u;
const LINE_START = 120;
const RECENT = 240;
const MARKS = /\\.|`+|["“”]|<\/?(?:pre|code|blockquote)\b/g;

/** Follows Markdown as it is written, to tell a model's own words from what it quotes. */
export class Quoting {
  /** Text that hasn't been looked at. Most replies never need it to be. */
  #unread = "";
  #recent = "";
  /** How the current line starts. */
  #lineStart = "";
  #fence?: string;
  /** What would close the code span, quotation or HTML element that is open. */
  #closer?: string;

  add(text: string): void {
    this.#unread += text;
  }

  /** Whether what comes next is in a code block, a code span or a quotation. */
  get isQuoted(): boolean {
    const [first = "", ...others] = this.#unread.split("\n");
    this.#recent = this.recent;
    this.#unread = "";
    this.#extendLine(first);
    for (const line of others) {
      this.#endLine();
      this.#extendLine(line);
    }
    return Boolean(this.#fence ?? this.#closer) || FENCE.test(this.#lineStart) || QUOTED_LINE.test(this.#lineStart);
  }

  /** The end of the text so far. */
  get recent(): string {
    return (this.#recent + this.#unread).slice(-RECENT);
  }

  /** Whether what comes next is a word of a sentence. */
  get isMidSentence(): boolean {
    return MID_SENTENCE.test(this.recent.slice(-2));
  }

  #extendLine(text: string): void {
    this.#lineStart += text.slice(0, LINE_START - this.#lineStart.length);
    if (this.#fence || !text) return;
    for (const mark of text.match(MARKS) ?? []) {
      if (mark === this.#closer) this.#closer = undefined;
      else this.#closer ??= closerOf(mark);
    }
  }

  #endLine(): void {
    const [, fence, after = ""] = FENCE.exec(this.#lineStart) ?? [];
    if (this.#fence) {
      if (fence?.startsWith(this.#fence) && !after.trim()) this.#fence = undefined;
    } else if (fence && !after.includes("`")) this.#fence = fence;
    // A stray quotation mark or backtick reaches no further than its paragraph.
    const endsParagraph = this.#fence !== undefined || !this.#lineStart.trim();
    if (endsParagraph && !this.#closer?.startsWith("<")) this.#closer = undefined;
    this.#lineStart = "";
  }
}

function closerOf(mark: string): string | undefined {
  if (mark.startsWith("`") || mark === '"') return mark;
  if (mark === "“") return "”";
  return /^<\w/.test(mark) ? `</${mark.slice(1)}` : undefined;
}
