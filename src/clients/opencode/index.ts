import { type JsonObject, stringOf } from "../../core/json.ts";
import type { CodingAgent, Effect } from "../coding-agent.ts";
import { asReasoning } from "../display/display.ts";
import { effectOfCommand } from "../transcript/shell.ts";
import { launcher } from "./launcher.ts";

const [SESSION_HEADER, PARENT_HEADER] = ["x-session-id", "x-parent-session-id"];

const PLAN_FILE = /(?:^|[\\/])\.?opencode[\\/]plans[\\/][^\\/]+\.md$/;
const writes = ({ filePath }: JsonObject): Effect => (PLAN_FILE.test(String(filePath)) ? "plan" : "change");

/** These tools only read, or change the agent's own state, such as its to-do list. */
const READING = `read glob grep list lsp webfetch websearch codesearch skill question todoread todowrite
  plan_enter plan_exit`.split(/\s+/);

/** Its system prompt is one text: its own prompt, the project's instructions, and then its skills. */
function instructionsIn(text: string): string | undefined {
  const start = text.indexOf("\nInstructions from: ");
  if (start < 0) return undefined;
  const end = text.indexOf("\nSkills provide specialized instructions", start);
  return text.slice(start, end < 0 ? undefined : end);
}

export const opencode: CodingAgent = {
  name: "opencode",
  title: "opencode",
  // Other applications send its session header too.
  sent: (headers) => String(headers["user-agent"]).startsWith("opencode/"),
  sessionOf: (headers) => stringOf(headers[PARENT_HEADER] ?? headers[SESSION_HEADER]),
  threadHeader: SESSION_HEADER,
  roleOf({ tools }, headers) {
    if (!tools.length) return { role: "side" };
    return headers[PARENT_HEADER] ? { role: "subagent", id: String(headers[SESSION_HEADER]) } : { role: "main" };
  },
  display: asReasoning,
  launcher,
  wording: {
    noteTags: ["system-reminder"],
    notes:
      /^(?:What did we do so far\?$|Summarize the task tool output above|The following tool was executed by the user$|Called the Read tool with the following input|<path>|Attached (?:media|image\(s\)) from tool result)/,
    reminders: /^<system-reminder>/,
    relayed:
      /<system-reminder>\nThe user sent the following message:\n([\s\S]*?)(?:\n\nPlease address this|<\/system-reminder>)/,
    compacted: /^Continue if you have next steps/,
    failure:
      /^(?:Could not find oldString|Found multiple matches for oldString|File not found: |The arguments provided to the tool are invalid|The \w+ tool was called with invalid arguments)/,
    refusal: /^(?:Error: )?(?:The user rejected permission|The user dismissed this question|Tool execution aborted)/,
    boilerplate: /^You are (?:opencode|OpenCode)\b/,
    instructionsIn,
  },
  asksPerson: ["question", "plan_exit"],
  tools: {
    ...Object.fromEntries(READING.map((name) => [name, "read"])),
    bash: ({ command }) => effectOfCommand(command),
    write: writes,
    edit: writes,
    task: ({ subagent_type }) => (subagent_type === "explore" ? "read" : "change"),
  },
};
