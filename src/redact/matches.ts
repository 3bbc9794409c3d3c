export type Span = { readonly start: number; readonly end: number };

export const endOf = (match: RegExpExecArray) => match.index + match[0].length;

/** What a sticky pattern matches at `index`, or nothing. */
export function readAt(pattern: RegExp, text: string, index: number): string {
  pattern.lastIndex = index;
  return pattern.exec(text)?.[0] ?? "";
}
