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
  caution: "Codex asks you once to trust these hooks. Until you have, it skips them, in codex exec too.",
  command(hooks, args) {
    const settings = Object.entries(hooks).flatMap(([event, groups]) => ["-c", `hooks.${event}=${inlineToml(groups)}`]);
    // Its shared background server would run the hooks without the advisor's key.
    return [...settings, ...(args.includes("--no-daemon") ? [] : ["--no-daemon"]), ...args];
  },
};
