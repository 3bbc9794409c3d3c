/** Reads text that may not all have arrived. */
export class Cursor {
  readonly text: string;
  at: number;
  /** Some reading ran into the end of the text, so more text could change its outcome. */
  needsMoreText = false;

  constructor(text: string, at = 0) {
    this.text = text;
    this.at = at;
  }

  /** Passes the first of these that comes next, and returns it. */
  take(...choices: readonly string[]): string | undefined {
    const { text, at } = this;
    for (const choice of choices) {
      if (text.startsWith(choice, at)) {
        this.at += choice.length;
        return choice;
      }
      if (text.length - at < choice.length && choice.startsWith(text.slice(at))) this.needsMoreText = true;
    }
    return undefined;
  }

  /** The same, after any white space. */
  token(...choices: readonly string[]): string | undefined {
    this.skipSpace();
    return this.take(...choices);
  }

  /** Passes a run of characters, which may be empty. `pattern` is sticky, and matches wherever the text is cut. */
  run(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0] ?? "";
    this.at += found.length;
    this.needsMoreText ||= this.atEnd;
    return found;
  }

  skipSpace(): string {
    return this.run(/\s*/y);
  }

  /** Passes `end`, and returns what came before it. */
  until(end: string): string | undefined {
    const found = this.text.indexOf(end, this.at);
    if (found < 0) return this.giveUp();
    const before = this.text.slice(this.at, found);
    this.at = found + end.length;
    return before;
  }

  /** What was being read doesn't end within the text. */
  giveUp(): undefined {
    this.at = this.text.length;
    this.needsMoreText = true;
    return undefined;
  }

  get atEnd(): boolean {
    return this.at >= this.text.length;
  }
}
