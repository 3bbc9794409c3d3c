/**
 * A cheap and a strong model of each hosted provider, for a first route. The clouds come last, since their
 * credentials are often set for other work. Azure and local servers serve whatever their owner has named.
 */
export const STARTING_PAIRS: Readonly<Record<string, readonly [executor: string, advisor: string]>> = {
  anthropic: ["claude-haiku-4-5", "claude-opus-5"],
  openai: ["gpt-5.4-mini", "gpt-5.5"],
  gemini: ["gemini-3.5-flash-lite", "gemini-3.1-pro-preview"],
  openrouter: ["anthropic/claude-haiku-4.5", "anthropic/claude-opus-5"],
  deepseek: ["deepseek-flash", "deepseek-v4-pro"],
  kimi: ["kimi-k2.6", "kimi-k3"],
  mistral: ["mistral-small-latest", "mistral-medium-latest"],
  xai: ["grok-4.3", "grok-4.7"],
  groq: ["openai/gpt-oss-20b", "openai/gpt-oss-120b"],
  vertex: ["claude-haiku-5-5", "claude-opus-5"],
  bedrock: ["global.anthropic.claude-haiku-4-5-20251001-v1:0", "global.anthropic.claude-opus-5"],
};
