const MASK = "[redacted]";

const TOKEN = /\b(?:gh[pousr]_|github_pat_|glpat-|sk-|xox[abprs]-|AKIA|AIza)[\w-]{16,}/g;
const ASSIGNMENT = /((?:password|secret|api_?key)=)[\w-]*\d[\w-]*/gi;

/** Replaces each credential in `text` with `[redacted]` and keeps the text around it. */
export function redact(text: string): string {
  return text.replace(TOKEN, MASK).replace(ASSIGNMENT, `$1${MASK}`);
}
