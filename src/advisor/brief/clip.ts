import { estimateText } from "../../core/estimate.ts";
import { maskedFrom, maskedHead } from "../../redact/mask-ends.ts";
import { keepSecrets, type Redactor } from "../../redact/redactor.ts";

/** Keeps about `tokens` of a text's two ends, masked. What it leaves out is never read by `redact`. */
export function clipText(text: string, tokens: number, redact: Redactor = keepSecrets): string {
  const size = estimateText(text);
  if (size <= tokens) return redact(text);
  let keep = Math.max(0, Math.floor((text.length * tokens) / size / 2));
  // A text's ends can be denser than its middle.
  while (keep && estimateText(text.slice(0, keep) + text.slice(-keep)) > tokens) keep = Math.floor(keep * 0.8);
  const head = maskedHead(text, keep, redact);
  const tail = maskedFrom(text, text.length - keep, keep, redact);
  return `${head}\n[${text.length - 2 * keep} characters left out]\n${tail}`;
}
