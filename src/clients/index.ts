import { claudeCode } from "./claude-code/index.ts";
import { codex } from "./codex/index.ts";
import type { CodingAgent } from "./coding-agent.ts";
import { opencode } from "./opencode/index.ts";

export const CODING_AGENTS: readonly CodingAgent[] = [claudeCode, codex, opencode];
