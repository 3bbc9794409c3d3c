import type { Profile } from "../core/profile.ts";

/** What Gemini takes as the signature of a call that it didn't make. */
export const SKIP_SIGNATURE = "skip_thought_signature_validator";

/** Every row that matches a model's name applies, later rows over earlier ones. */
export type ProfileRows = readonly (readonly [RegExp, Profile])[];

const PROFILES: ProfileRows = [
  // A Claude that is not listed further down is taken to be like the newest.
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
  // The first two reject a system message in mid-conversation, and Sonnet 5 ignores it.
  [/^claude-(\w+-4-6|opus-4-7|sonnet-5)$/, { system_messages: "opening" }],
  [/^claude-opus-4-5$/, { efforts: ["none", "low", "medium", "high"] }],
  [/^claude-opus-4(-[01])?$/, { max_output: 32_000 }],
  [/^claude-3-(?!7)/, { max_output: 4096, efforts: [] }],
  [/^claude-3-5/, { max_output: 8192 }],

  // Anthropic's advisor tiers.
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
  [/^gpt-5\.[45]/, { thinks_with_tools: false }],
  // The price list gives the whole window, of which 128,000 tokens are kept for the output.
  [/^gpt-5(\.[1-3])?(?![.\d]|-chat)|^gpt-5\.4-(mini|nano)/, { context_window: 272_000 }],
  [
    /^gpt-(5\.[6-9]|[6-9])/,
    {
      efforts: ["none", "low", "medium", "high", "xhigh", "max"],
      context_window: 922_000,
      thinks_with_tools: false,
      cache_marks: "prompt_cache_breakpoint",
    },
  ],
  [/^gpt-6(\.\d)?-astra|^gpt-6\.[12]-sol/, { efforts: ["low", "medium", "high", "xhigh", "max"] }],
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
  [/^gemini-(?![12])/, { call_signature: SKIP_SIGNATURE }],
  [/^gemini-(3-flash|3\.1-flash-lite|3\.[56]-flash)/, { efforts: ["minimal", "low", "medium", "high"] }],
  [/^gemini-3-pro/, { efforts: ["low", "high"] }],
  [/^gemini-[12]/, { combines_tools: false, efforts: [], thinks_by_default: false }],
  [/^gemini-2\.5/, { thinking: "budget", efforts: ["low", "medium", "high"], thinks_by_default: true }],
  [/^gemini-2\.5-flash/, { efforts: ["none", "minimal", "low", "medium", "high"] }],

  [
    /^(deepseek|kimi)-/,
    { replay_reasoning: true, thinks_by_default: true, forced_tools: "without_thinking", efforts: [] },
  ],
  [/^deepseek-/, { images: false, files: false }],
  [/^deepseek-(flash|v4-flash-vision)/, { images: true }],
  [/^kimi-/, { sampling: false }],
  [/^kimi-k2\.[56]/, { efforts: ["none", "high"] }],
  [/^kimi-k3/, { efforts: ["low", "high", "max"] }],
  [
    /^(open-)?(mistral|ministral|magistral|codestral|devstral|pixtral|mixtral)/,
    { call_id_length: 9, system_messages: false },
  ],
  [/^mistral-(small|medium)-(latest|26|3-5)/, { context_window: 262_144, efforts: ["none", "high"] }],
  [/^grok-(4|3-mini|code-fast)/, { stop_sequences: false }],
  [/^qwen/, { system_messages: false }],
  [/^(deepseek-r1|qwq|qwen.*thinking)/, { opens_in_thinking: true }],
  [/^(claude|gpt|gemini)-/, { opens_in_thinking: false }],
];

/** The name without a host's decorations, as in `us.anthropic.claude-x-20260101-v1:0` or `anthropic/claude-x.y`. */
function plainName(model: string): string {
  const name = model.toLowerCase().slice(model.lastIndexOf("/") + 1);
  const claude = name.indexOf("claude-");
  if (claude < 0) return name;
  return name
    .slice(claude)
    .replace(/([-@]\d{8}|-latest|-v\d|[:@[]).*$/, "")
    .replaceAll(".", "-");
}

export function builtInProfile(model: string, rows = PROFILES): Profile {
  const name = plainName(model);
  return Object.assign({}, ...rows.filter(([names]) => names.test(name)).map(([, profile]) => profile));
}
