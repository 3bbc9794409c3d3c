import type { Usage } from "../core/usage.ts";

type Pass = { readonly type: string; readonly usage: Usage };

/**
 * What one model alone would have been billed for a turn. Further rounds exist only because there was advice to ask
 * for and read, so the rounds count as one: the first one's prompt, and the last one's reply. Passes that a provider
 * adds for other reasons, such as a compaction, stay as they are.
 */
export function usageWithoutAdvice(passes: readonly Pass[]): Usage[] {
  const rounds = passes.filter(({ type }) => type === "message").map(({ usage }) => usage);
  const others = passes.filter(({ type }) => type !== "message" && type !== "advisor_message");
  const [first, last] = [rounds[0], rounds.at(-1)];
  const answer = first && last ? [{ ...first, output: last.output }] : [];
  return [...answer, ...others.map(({ usage }) => usage)];
}
