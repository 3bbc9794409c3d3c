import { estimatePrompt, estimateText } from "../../core/estimate.ts";
import type { ModelRequest } from "../../core/request.ts";
import { NO_TOKENS, promptTokens, type Usage } from "../../core/usage.ts";

export type UsageEvidence = {
  readonly request: ModelRequest;
  /** All that the model wrote. */
  readonly written: string;
  /** What the provider reported as the reply began. */
  readonly atStart?: Usage;
};

/** The reported usage, with what is missing, zero or overwritten put right. Sound usage comes back as it is. */
export function mendedUsage(reported: Usage | undefined, evidence: UsageEvidence): Usage {
  if (!reported) return estimatedUsage(evidence);
  const { request, written, atStart } = evidence;
  // A provider that lists its passes counts there, and may leave the totals at zero.
  if (reported.iterations) return reported;
  let usage = reported;
  if (atStart && isOverwritten(atStart, reported)) {
    const { input, cacheRead, cacheWrite, cacheWrite1h } = atStart;
    usage = { ...usage, input, cacheRead, cacheWrite, cacheWrite1h };
  }
  const [lacksInput, lacksOutput] = [promptTokens(usage) === 0, usage.output === 0 && written !== ""];
  if (!lacksInput && !lacksOutput) return usage;
  return {
    ...usage,
    input: lacksInput ? estimatePrompt(request) : usage.input,
    output: lacksOutput ? estimateText(written) : usage.output,
    // A cost of nothing was worked out from the missing counts. Any other is what the provider charged.
    costUsd: usage.costUsd || undefined,
    estimated: usage.costUsd ? usage.estimated : true,
  };
}

const PROMPT_COUNTS = ["input", "cacheRead", "cacheWrite"] as const;

/** Some servers end a stream with zeros in the place of counts that they gave at its start. */
const isOverwritten = (atStart: Usage, atEnd: Usage): boolean =>
  promptTokens(atEnd) < promptTokens(atStart) &&
  PROMPT_COUNTS.every((count) => [0, atStart[count]].includes(atEnd[count]));

/** For a reply that has no usage of its own, or that broke off. */
export const estimatedUsage = ({ request, written, atStart }: UsageEvidence): Usage => ({
  ...(atStart && promptTokens(atStart) ? atStart : { ...NO_TOKENS, input: estimatePrompt(request) }),
  output: Math.max(estimateText(written), atStart?.output ?? 0),
  estimated: true,
});
