import { isObject } from "../../core/json.ts";
import type { AgentHooks } from "../hooks.ts";

function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, each]) => `${key}=${inlineToml(each)}`)}}`;
}

export const hooks: AgentHooks = {
  afterCalls: "PostToolUse",
  file: "~/.codex/hooks.json",
  caution: "Codex skips hooks until you have trusted them: do that once, in /hooks.",
  command: (hooks) => ({
    env: {},
    args: Object.entries(hooks).flatMap(([event, groups]) => ["-c", `hooks.${event}=${inlineToml(groups)}`]),
  }),
};
