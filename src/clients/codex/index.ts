import { type JsonObject, objectOf, parseJson, stringOf } from "../../core/json.ts";
import type { Headers } from "../../core/request.ts";
import type { CodingAgent, Effect, SpeakerRole } from "../coding-agent.ts";
import { effectOfCommand } from "../transcript/shell.ts";
import { display } from "./display.ts";
import { hooks } from "./hooks.ts";
import { launcher } from "./launcher.ts";
import { log } from "./log.ts";

const METADATA_HEADER = "x-codex-turn-metadata";

/** Threads that Codex starts for itself. Their requests call themselves turns. */
const HOUSEKEEPING = /title|guardian|memory|compact/;

function roleOf(headers: Headers): SpeakerRole {
  const metadata = objectOf(parseJson(String(headers[METADATA_HEADER])));
  const { request_kind = "turn", thread_source = "user", thread_id } = metadata;
  const subagent = headers["x-openai-subagent"];
  if (request_kind !== "turn" || HOUSEKEEPING.test(`${thread_source} ${subagent}`)) return { role: "side" };
  if (thread_source !== "subagent" && !subagent) return { role: "main" };
  return { role: "subagent", id: String(thread_id ?? headers["thread-id"] ?? subagent) };
}

/** The older `shell` tool takes an argument list, which is usually `bash -lc COMMAND`. */
function runsList({ command }: JsonObject): Effect {
  if (!Array.isArray(command)) return effectOfCommand(command);
  const [shell, flag, script] = command;
  return /(?:^|\/)(?:ba|z)?sh$/.test(shell) && /^-l?c$/.test(flag) ? effectOfCommand(script) : "change";
}

/** These tools only read, or change the agent's own state, such as its to-do list. */
const READING = `view_image read_file list_dir grep_files tool_search update_plan request_user_input list_agent_models
  list_mcp_resources list_mcp_resource_templates read_mcp_resource list_agents wait_agent close_agent
  create_goal get_goal update_goal`.split(/\s+/);

export const codex: CodingAgent = {
  name: "codex",
  title: "Codex",
  sent: (headers) => Boolean(headers[METADATA_HEADER]) || String(headers.originator).startsWith("codex"),
  sessionOf: (headers) => stringOf(headers["session-id"]),
  threadHeader: "thread-id",
  roleOf: (_request, headers) => roleOf(headers),
  isInteractive: ({ originator }) => originator === "codex-tui",
  display,
  launcher,
  log,
  hooks,
  wording: {
    noteTags: `environment_context user_instructions turn_aborted hook_prompt skill subagent_notification
      user_shell_command codex_internal_context agent_message_board_notification`.split(/\s+/),
    notes: /^# AGENTS\.md instructions/,
    reminders: /^<environment_context>/,
    compacted: /^Another language model started to solve this problem/,
    failure:
      /^(?:apply_patch verification failed|failed to parse function arguments|unsupported call|(?:exec_command|write_stdin) failed|Process exited with code -?[1-9])/m,
    success: /^process exited with code 0$/im,
    outputHeading: "Output:",
    stamps: /^(?:Chunk ID|Wall time):.*\n/gm,
    refusal: /^(?:[^\n]{0,200}rejected by user(?! approval)|(?:Wall time: .*\n)?(?:command )?aborted by user)/,
    boilerplate:
      /^(?:You are (?:a coding agent running in the Codex|Codex\b|GPT-[\w.-]+ running in the Codex)|<(?:(?:skills|apps|plugins|environments)_instructions|permissions instructions|collaboration_mode|multi_agent_mode|model_switch|model_catalog)>)/,
    instructionsIn: (text) => (/^(?:# AGENTS\.md instructions|<user_instructions>)/.test(text) ? text : undefined),
  },
  patchedFile: /\*\*\* (?:Add|Update|Delete) File: ([^\n\\"]{1,300})/g,
  asksPerson: ["request_user_input"],
  tools: {
    ...Object.fromEntries(READING.map((name) => [name, "read"])),
    exec_command: ({ cmd }) => effectOfCommand(cmd),
    shell_command: ({ command }) => effectOfCommand(command),
    shell: runsList,
    // With nothing to write, it waits for more output.
    write_stdin: ({ chars }) => (chars ? "change" : "read"),
  },
};
