import { EFFORTS } from "../core/advisors.ts";
import type { Profile } from "../core/profile.ts";
import type { Preset } from "./preset.ts";

/** Appends `path` to an origin, as given in a variable that may also lack its scheme or already have the path. */
function urlWithPath(origin: string | undefined, path: string): string | undefined {
  if (!origin) return undefined;
  const url = (origin.includes("://") ? origin : `http://${origin}`).replace(/\/$/, "");
  return url.endsWith(path) ? url : url + path;
}

const hosted = (variable: string, url: string, prices?: string, profile?: Profile): Preset => ({
  dialect: "chat",
  variables: [variable],
  keyVariable: variable,
  baseUrl: () => url,
  prices,
  profile,
});

/** What hosts of open models have in common: an older form of OpenAI's API. */
const OPEN_MODELS: Profile = { max_tokens_field: "max_tokens", developer_role: false, files: false };

const LOCAL: Profile = {
  price: { input: 0, output: 0 },
  max_tokens_field: "max_tokens",
  system_messages: false,
  files: false,
};

/** `OLLAMA_HOST` is the address that Ollama listens on, so it may lack a port or name every interface. */
const ollamaOrigin = (host = "127.0.0.1") =>
  (/:\d+|:\/\//.test(host) ? host : `${host}:11434`).replace(/(^|\/\/)(0\.0\.0\.0)?:/, "$1127.0.0.1:");

function vertexHost(region?: string): string {
  if (region === "global") return "aiplatform.googleapis.com";
  if (region === "us" || region === "eu") return `aiplatform.${region}.rep.googleapis.com`;
  return `${region}-aiplatform.googleapis.com`;
}

/** Agents send the betas of Anthropic's own API, and a cloud rejects the whole request for one that it lacks. */
const CLOUD_BETAS = [
  "claude-code",
  "compact",
  "computer-use",
  "context-1m",
  "context-management",
  "dangerous-tool-use",
  "effort",
  "fine-grained-tool-streaming",
  "interleaved-thinking",
  "output-128k",
  "structured-outputs",
  "thinking-binding-controls",
  "thinking-display-updates",
  "tool-examples",
  "tool-search-tool",
];

const CLOUD_CLAUDE = {
  dialect: "messages",
  keyHeader: "authorization",
  betas: CLOUD_BETAS,
  // Agents load tools in mid-conversation system messages, under a beta that is not among those.
  profile: { system_messages: false },
} as const;

const GOOGLE_AI = "https://generativelanguage.googleapis.com/v1beta";

export const PRESETS: Readonly<Record<string, Preset>> = {
  anthropic: {
    dialect: "messages",
    variables: ["ANTHROPIC_API_KEY"],
    keyVariable: "ANTHROPIC_API_KEY",
    baseUrl: (env) => urlWithPath(env.ANTHROPIC_BASE_URL || "https://api.anthropic.com", "/v1"),
    claims: /^claude-/,
    nativeAdvisor: true,
    webSearch: true,
    prices: "anthropic",
  },
  openai: {
    dialect: "responses",
    alsoSpeaks: "chat",
    variables: ["OPENAI_API_KEY"],
    keyVariable: "OPENAI_API_KEY",
    baseUrl: (env) => env.OPENAI_BASE_URL || "https://api.openai.com/v1",
    claims: /^(gpt-|o\d)/,
    webSearch: true,
    prices: "openai",
    profile: { max_tokens_field: "max_completion_tokens" },
  },
  azure: {
    dialect: "responses",
    alsoSpeaks: "chat",
    variables: ["AZURE_OPENAI_API_KEY"],
    needs: "AZURE_OPENAI_ENDPOINT",
    keyVariable: "AZURE_OPENAI_API_KEY",
    keyHeader: "api-key",
    baseUrl: (env) => urlWithPath(env.AZURE_OPENAI_ENDPOINT, "/openai/v1"),
    webSearch: true,
    prices: "azure",
    telemetryName: "azure.ai.openai",
    profile: { max_tokens_field: "max_completion_tokens" },
  },
  gemini: {
    ...hosted("GEMINI_API_KEY", GOOGLE_AI, "google"),
    dialect: "gemini",
    compatible: { dialect: "chat", baseUrl: `${GOOGLE_AI}/openai`, unlessAt: /\/v1(alpha|beta)\/*(\?|$)/ },
    webSearch: true,
    claims: /^gemini-/,
    telemetryName: "gcp.gemini",
    omit: ["store"],
  },
  bedrock: {
    ...CLOUD_CLAUDE,
    cloud: "bedrock",
    // AWS keys and profiles are set for all kinds of work, and say nothing about wanting to spend on models.
    variables: ["AWS_BEARER_TOKEN_BEDROCK"],
    keyVariable: "AWS_BEARER_TOKEN_BEDROCK",
    // A profile or a role has a region of its own, and a guess could send prompts out of it.
    region: (env) => env.AWS_REGION || env.AWS_DEFAULT_REGION || (env.AWS_BEARER_TOKEN_BEDROCK && "us-east-1"),
    baseUrl: (env, region) => env.ANTHROPIC_BEDROCK_BASE_URL || `https://bedrock-runtime.${region}.amazonaws.com`,
    profile: { ...CLOUD_CLAUDE.profile, web_search: false },
    prices: "aws",
    telemetryName: "aws.bedrock",
  },
  vertex: {
    ...CLOUD_CLAUDE,
    cloud: "vertex",
    otherModels: { names: /^gemini-/, dialect: "gemini" },
    betas: [...CLOUD_BETAS, "web-search"],
    webSearch: true,
    variables: ["ANTHROPIC_VERTEX_PROJECT_ID"],
    region: (env) => env.CLOUD_ML_REGION || "global",
    baseUrl: (env, region) => env.ANTHROPIC_VERTEX_BASE_URL || `https://${vertexHost(region)}/v1`,
    prices: "google",
    telemetryName: "gcp.vertex_ai",
  },
  openrouter: {
    ...hosted("OPENROUTER_API_KEY", "https://openrouter.ai/api/v1", "openrouter", {
      thinks_with_tools: true,
      reasoning_object: true,
    }),
    webSearch: true,
  },
  deepseek: hosted("DEEPSEEK_API_KEY", "https://api.deepseek.com", "deepseek", {
    max_tokens_field: "max_tokens",
    thinking_switch: true,
    json_schema: false,
    developer_role: false,
    // It maps each level to one of its own.
    efforts: [...EFFORTS],
  }),
  kimi: hosted("MOONSHOT_API_KEY", "https://api.moonshot.ai/v1", "moonshotai", { thinking_switch: true }),
  mistral: {
    ...hosted("MISTRAL_API_KEY", "https://api.mistral.ai/v1", "mistral"),
    profile: { call_id_length: 9, max_tokens_field: "max_tokens" },
    telemetryName: "mistral_ai",
    // It rejects every field that it doesn't know, and reports a stream's usage unasked.
    omit: ["store", "user", "stream_options"],
  },
  groq: hosted("GROQ_API_KEY", "https://api.groq.com/openai/v1", "groq", {
    replay_reasoning: false,
    cache_key: false,
    files: false,
  }),
  xai: { ...hosted("XAI_API_KEY", "https://api.x.ai/v1", "x-ai"), telemetryName: "x_ai" },
  together: hosted("TOGETHER_API_KEY", "https://api.together.xyz/v1", "together", OPEN_MODELS),
  fireworks: hosted("FIREWORKS_API_KEY", "https://api.fireworks.ai/inference/v1", "fireworks", OPEN_MODELS),
  cerebras: {
    ...hosted("CEREBRAS_API_KEY", "https://api.cerebras.ai/v1", "cerebras", { developer_role: false, files: false }),
    omit: ["store"],
  },
  zai: hosted("ZAI_API_KEY", "https://api.z.ai/api/paas/v4", "zai", {
    ...OPEN_MODELS,
    thinking_switch: true,
    json_schema: false,
  }),
  qwen: hosted("DASHSCOPE_API_KEY", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", undefined, OPEN_MODELS),
  ollama: {
    dialect: "chat",
    variables: ["OLLAMA_HOST"],
    baseUrl: (env) => urlWithPath(ollamaOrigin(env.OLLAMA_HOST || undefined), "/v1"),
    cutsPrompts: true,
    // Ollama ignores tool_choice.
    profile: { ...LOCAL, forced_tools: false },
  },
  llamacpp: {
    dialect: "chat",
    variables: ["LLAMACPP_BASE_URL"],
    keyVariable: "LLAMA_API_KEY",
    baseUrl: (env) => urlWithPath(env.LLAMACPP_BASE_URL || "127.0.0.1:8080", "/v1"),
    profile: { ...LOCAL, named_tools: false },
  },
  vllm: {
    dialect: "chat",
    variables: ["VLLM_BASE_URL"],
    keyVariable: "VLLM_API_KEY",
    baseUrl: (env) => urlWithPath(env.VLLM_BASE_URL || "127.0.0.1:8000", "/v1"),
    profile: LOCAL,
  },
  sglang: {
    dialect: "chat",
    variables: ["SGLANG_BASE_URL"],
    keyVariable: "SGLANG_API_KEY",
    baseUrl: (env) => urlWithPath(env.SGLANG_BASE_URL || "127.0.0.1:30000", "/v1"),
    profile: LOCAL,
  },
  lmstudio: {
    dialect: "chat",
    variables: ["LMSTUDIO_BASE_URL"],
    keyVariable: "LMSTUDIO_API_KEY",
    baseUrl: (env) => urlWithPath(env.LMSTUDIO_BASE_URL || "127.0.0.1:1234", "/v1"),
    profile: { ...LOCAL, named_tools: false },
  },
};

export const presetNamed = (name: string): Preset | undefined =>
  Object.hasOwn(PRESETS, name) ? PRESETS[name] : undefined;
