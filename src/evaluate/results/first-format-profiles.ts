// The built-in profiles of 0.1.0, which went into its results' keys. Never edit them: order counts too.
import type { Profile } from "../../core/profile.ts";
import type { ProfileRows } from "../../models/profiles.ts";

const LOCAL: Profile = {
  price: { input: 0, output: 0 },
  max_tokens_field: "max_tokens",
  system_messages: false,
  files: false,
};

/** By preset. */
export const FIRST_PROVIDER_PROFILES: Readonly<Record<string, Profile>> = {
  openai: { max_tokens_field: "max_completion_tokens" },
  azure: { max_tokens_field: "max_completion_tokens" },
  bedrock: { system_messages: false },
  vertex: { system_messages: false },
  openrouter: { thinks_with_tools: true },
  deepseek: {
    max_tokens_field: "max_tokens",
    thinking_switch: true,
    efforts: ["none", "minimal", "low", "medium", "high", "xhigh", "max"],
  },
  kimi: { thinking_switch: true },
  mistral: { call_id_length: 9, max_tokens_field: "max_tokens", cache_key: false },
  groq: { replay_reasoning: false, cache_key: false, files: false },
  ollama: { ...LOCAL, forced_tools: false },
  llamacpp: { ...LOCAL, named_tools: false },
  vllm: LOCAL,
};

export const FIRST_MODEL_PROFILES: ProfileRows = [
  [
    /^claude-/,
    {
      context_window: 1_000_000,
      max_output: 128_000,
      sampling: false,
      thinking: "adaptive",
      efforts: ["low", "medium", "high", "xhigh", "max"],
      thinks_by_default: true,
      thinks_between_tools: false,
      forced_tools: false,
      cache_marks: "cache_control",
    },
  ],
  [/^claude-sonnet-5-5$/, { thinks_between_tools: true }],
  [/^claude-(fable|mythos)-5$/, { forced_tools: true }],
  [
    /^claude-(opus-4-[78]|opus-5|sonnet-5|haiku-5-5)$/,
    { forced_tools: true, efforts: ["none", "low", "medium", "high", "xhigh", "max"] },
  ],
  [/^claude-(3|\w+-4)/, { thinks_by_default: false, forced_tools: true }],
  [
    /^claude-\w+-4-6$/,
    { sampling: "without_thinking", thinking: "either", efforts: ["none", "low", "medium", "high", "max"] },
  ],
  [
    /^claude-(3|\w+-4(-[0-5])?$)/,
    {
      context_window: 200_000,
      max_output: 64_000,
      sampling: "without_thinking",
      thinking: "budget",
      efforts: ["none"],
      system_messages: false,
    },
  ],
  [/^claude-opus-4-5$/, { efforts: ["none", "low", "medium", "high"] }],
  [/^claude-opus-4(-[01])?$/, { max_output: 32_000 }],
  [/^claude-3-(?!7)/, { max_output: 4096, efforts: [] }],
  [/^claude-3-5/, { max_output: 8192 }],
  [/^claude-(fable|mythos)-5-2$/, { rank: 1 }],
  [/^claude-(fable|mythos)-5-1$/, { rank: 2 }],
  [/^claude-((fable|mythos|opus)-5|opus-5-5)$/, { rank: 3 }],
  [/^claude-sonnet-5-5$/, { rank: 4 }],
  [/^claude-opus-4-[78]$/, { rank: 5 }],
  [/^claude-(sonnet-5|haiku-5-5)$/, { rank: 6 }],
  [/^claude-opus-4-6$/, { rank: 7 }],
  [/^claude-sonnet-4-6$/, { rank: 8 }],
  [/^claude-haiku-4-5$/, { rank: 9, advises: false }],
  [/^(chat)?gpt-[34]/, { efforts: [] }],
  [/^(chat)?gpt-4o/, { max_output: 16_384 }],
  [/^gpt-4\.1/, { max_output: 32_768 }],
  [
    /^(gpt-[5-9]|o\d)/,
    {
      max_output: 128_000,
      max_tokens_field: "max_completion_tokens",
      sampling: "without_thinking",
      thinks_by_default: true,
    },
  ],
  [/^o\d/, { max_output: 100_000, efforts: ["low", "medium", "high"] }],
  [/^gpt-5(-|$)/, { efforts: ["minimal", "low", "medium", "high"] }],
  [/^gpt-5\.1/, { efforts: ["none", "low", "medium", "high"], thinks_by_default: false }],
  [/^gpt-5\.[2-5]/, { efforts: ["none", "low", "medium", "high", "xhigh"] }],
  [/^gpt-5\.[24]/, { thinks_by_default: false }],
  [
    /^gpt-(5\.[6-9]|[6-9])/,
    {
      efforts: ["none", "low", "medium", "high", "xhigh", "max"],
      thinks_with_tools: false,
      cache_marks: "prompt_cache_breakpoint",
    },
  ],
  [/^gpt-6-astra/, { efforts: ["low", "medium", "high", "xhigh", "max"] }],
  [/^(gpt-|o\d).*-(pro|codex|deep-research)/, { chat: false, thinks_by_default: true }],
  [/^gpt-5(\.1)?-codex/, { efforts: ["low", "medium", "high"] }],
  [/^gpt-5\.1-codex-max/, { efforts: ["low", "medium", "high", "xhigh"] }],
  [/^gpt-5-pro/, { efforts: ["high"] }],
  [/^gpt-5\.[2-5]-pro/, { efforts: ["medium", "high", "xhigh"] }],
  [/^gpt-oss/, { efforts: ["low", "medium", "high"], images: false, files: false }],
  [
    /^gemini-/,
    {
      context_window: 1_000_000,
      max_output: 65_536,
      efforts: ["low", "medium", "high"],
      thinks_by_default: true,
      plain_schemas: true,
      cache_key: false,
    },
  ],
  [/^gemini-(?![12])/, { call_signature: "skip_thought_signature_validator" }],
  [/^gemini-(3-flash|3\.1-flash-lite)/, { efforts: ["minimal", "low", "medium", "high"] }],
  [/^gemini-2\.5-flash/, { efforts: ["none", "minimal", "low", "medium", "high"] }],
  [
    /^(deepseek|kimi)-/,
    { replay_reasoning: true, thinks_by_default: true, forced_tools: "without_thinking", efforts: [] },
  ],
  [/^deepseek-/, { images: false, files: false }],
  [/^kimi-/, { sampling: false }],
  [/^kimi-k2\.[56]/, { efforts: ["none", "high"] }],
  [/^kimi-k3/, { efforts: ["low", "high", "max"] }],
  [
    /^(open-)?(mistral|ministral|magistral|codestral|devstral|pixtral|mixtral)/,
    { call_id_length: 9, system_messages: false },
  ],
  [/^mistral-(small|medium)-(latest|26|3-5)/, { efforts: ["none", "high"] }],
  [/^qwen/, { system_messages: false }],
];
