import { type JsonObject, stringOf } from "../../core/json.ts";
import { type Headers, isWebSearch, type ModelRequest } from "../../core/request.ts";
import { isText, sinceLastReply } from "../../core/transcript.ts";
import type { CodingAgent, Effect, SpeakerRole } from "../coding-agent.ts";
import { effectOfCommand } from "../transcript/shell.ts";
import { hooks } from "./hooks.ts";
import { launcher } from "./launcher.ts";
import { log } from "./log.ts";

const AGENT_HEADER = "x-claude-code-agent-id";
const SESSION_HEADER = "x-claude-code-session-id";

/** It leaves its tools declared when it compacts. Without its hint headers, only this wording tells. */
const ASKS_FOR_SUMMARY = /^CRITICAL: Respond with TEXT ONLY/;

function isSideRequest({ tools, messages }: ModelRequest, headers: Headers): boolean {
  // Its WebSearch tool makes a request with nothing but the provider's search.
  if (tools.length && tools.every(isWebSearch)) return true;
  const hint = headers["x-claude-code-request-class"];
  if (hint !== undefined) return hint === "compaction" || hint === "auxiliary";
  const asksForSummary = sinceLastReply(messages).some(
    ({ role, parts }) => role === "user" && parts.some((part) => isText(part) && ASKS_FOR_SUMMARY.test(part.text)),
  );
  return !tools.length || asksForSummary;
}

function roleOf(request: ModelRequest, headers: Headers): SpeakerRole {
  if (isSideRequest(request, headers)) return { role: "side" };
  const id = stringOf(headers[AGENT_HEADER]);
  return id ? { role: "subagent", id } : { role: "main" };
}

const PLAN_FILE = /[\\/]\.claude[\\/]plans[\\/][^\\/]+\.md$/;
const writes = ({ file_path }: JsonObject): Effect => (PLAN_FILE.test(String(file_path)) ? "plan" : "change");

/** These kinds of subagent have no tool that writes. */
const delegates = ({ subagent_type }: JsonObject): Effect =>
  ["Explore", "Plan", "claude-code-guide"].includes(String(subagent_type)) ? "read" : "change";

/** These tools only read, or change the agent's own state, such as its to-do list. */
const READING = `Read Grep Glob LS LSP NotebookRead WebFetch WebSearch ToolSearch Skill AskUserQuestion ReportFindings
  TodoRead TodoWrite TaskCreate TaskUpdate TaskGet TaskList TaskOutput BashOutput EnterPlanMode ExitPlanMode
  ListAgents CronList ScheduleWakeup ListMcpResourcesTool ReadMcpResourceTool`.split(/\s+/);

const projectFilesIn = (note: string) =>
  /^(?:<system-reminder>\n)?(?:Codebase and user instructions|As you answer the user's questions|Contents of )/.test(
    note,
  )
    ? /^Contents of .*(?:\.md|instructions.*\)):\n[\s\S]*/m.exec(note)?.[0].replace("</system-reminder>", "")
    : undefined;

/** The last section of its own prompt, and the paragraphs of its own that may follow. */
const END_OF_PROMPT = /\n# Context management\n.*(?:\n\n(?:When you have enough information|<total_tokens>).*)*/;

/** `--append-system-prompt` adds to its prompt with nothing to mark the place. The repository's state comes last. */
function appendedTo(prompt: string): string | undefined {
  const end = /^\s*You are /.test(prompt) ? END_OF_PROMPT.exec(prompt) : null;
  return end ? prompt.slice(end.index + end[0].length).split("\ngitStatus: ", 1)[0] : undefined;
}

export const claudeCode: CodingAgent = {
  name: "claude",
  title: "Claude Code",
  sent: (headers) => Boolean(headers[SESSION_HEADER]),
  sessionOf: (headers) => stringOf(headers[SESSION_HEADER]),
  threadHeader: AGENT_HEADER,
  roleOf,
  isInteractive: (headers) => /\(external, cli[,)]/.test(String(headers["user-agent"])),
  launcher,
  log,
  hooks,
  wording: {
    noteTags: `system-reminder task-notification teammate-message user-prompt-submit-hook ide_opened_file ide_selection
      local-command-caveat local-command-stdout local-command-stderr bash-stdout bash-stderr`.split(/\s+/),
    notes:
      /^(?:Base directory for this skill:|\w+ hook feedback:|Operation stopped by hook:|\[Request interrupted by user|\[Image: |\[handback-send-enforce\]|Caveat: The messages below were generated|Tool loaded\.$|Continue from where you left off\.$|Your response was cut off)/,
    reminders: /^<(?:system-reminder|local-command-caveat|ide_opened_file)>/,
    relayed:
      /<system-reminder(?: id="\w+")?>\n(?:The user sent (?:a new message while you were working|the following message)|What the user said to the coordinator .*):\n([\s\S]*?)(?:\n\n(?:IMPORTANT: After|Please address this)|<\/system-reminder[ >])/,
    compacted: /^This session is being continued from a previous conversation/,
    resultBeforeNotes: /^Launching skill: /,
    backgrounded: /^Async agent launched/,
    backgroundEnd: /<task-notification>\s*<task-id>[^<]*<\/task-id>\s*<tool-use-id>([^<]*)/g,
    failure: /^<tool_use_error>/,
    refusal:
      /^(?:The user doesn't want to (?:proceed|take this action)|Permission for this tool use was denied|User rejected tool use|\[Request interrupted by user)/,
    boilerplate:
      /^(?:x-anthropic-billing-header:|You are Claude Code|You are a Claude agent, built on|You are an agent working with the user toward|You are an interactive (?:agent|CLI tool) that helps users|You are an agent for Claude Code|# Environment\nYou have been invoked)/,
    volatileLine: /^x-anthropic-billing-header:.*/,
    inApplication: /^x-anthropic-billing-header:.*cc_entrypoint=sdk-(?:ts|py)\b/,
    beforePrompt: /^You are (?:Claude Code|a Claude agent), [^\n]{0,120}$/,
    instructionsIn: (text) => projectFilesIn(text) ?? appendedTo(text),
  },
  asksPerson: ["AskUserQuestion", "ExitPlanMode"],
  tools: {
    ...Object.fromEntries(READING.map((name) => [name, "read"])),
    Bash: ({ command }) => effectOfCommand(command),
    Write: writes,
    Edit: writes,
    MultiEdit: writes,
    Agent: delegates,
    Task: delegates,
  },
};
