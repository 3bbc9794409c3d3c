import type { UpstreamDialect } from "../dialect.ts";
import { countOf } from "../usage.ts";

export const COUNT_PATH = "/messages/count_tokens";

/** The fields that Anthropic's token counter takes. */
const COUNTED = new Set([
  "model",
  "messages",
  "system",
  "tools",
  "tool_choice",
  "thinking",
  "output_config",
  "output_format",
  "resumption",
  "speed",
  "mcp_servers",
  "context_management",
]);

export const counting: UpstreamDialect["counting"] = {
  pathFor: () => COUNT_PATH,
  body: (whole) => Object.fromEntries(Object.entries(whole).filter(([field]) => COUNTED.has(field))),
  // The second spelling is Bedrock's.
  read: (counted) => countOf(counted.input_tokens ?? counted.inputTokens),
};
