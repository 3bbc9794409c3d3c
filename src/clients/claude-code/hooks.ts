import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { AgentHooks } from "../hooks.ts";

export const hooks: AgentHooks = {
  afterCalls: "PostToolBatch",
  file: "~/.claude/settings.json",
  loginVariable: "ANTHROPIC_API_KEY",
  // As a plugin they add to the person's own hooks, and leave --settings to them.
  command(hooks, args, folder) {
    const files = { ".claude-plugin/plugin.json": { name: "conferee" }, "hooks/hooks.json": { hooks } };
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)));
      writeFileSync(join(folder, name), JSON.stringify(content));
    }
    return [`--plugin-dir=${folder}`, ...args];
  },
};
