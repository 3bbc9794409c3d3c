// Claude Code and Codex run hooks alike: an event comes on standard input, and the answer goes to standard output.
import { type JsonObject, objectOf, stringOf } from "../core/json.ts";
import { type Call, type Result, resultOf } from "../core/transcript.ts";
import { loggedParts } from "./logs/logged-parts.ts";

/** How one agent is given our hook. */
export type AgentHooks = {
  /** The event that follows a round of calls. */
  readonly afterCalls: string;
  /** The file that its hooks go in. */
  readonly file: string;
  /** What a person must do or know before they run. */
  readonly caution?: string;
  /** A variable that it would take for its own login. */
  readonly loginVariable?: string;
  /** The person's arguments, with those that add these hooks for one run. `folder` is deleted after it. */
  command(hooks: HookSettings, args: readonly string[], folder: string): string[];
};

export type HookSettings = Readonly<Record<string, readonly { readonly hooks: readonly JsonObject[] }[]>>;

/** Longer than the usual limit on a consultation. */
const TIMEOUT_S = 300;

/** Runs a shell command at each event. A hook before calls delays every one of them, so it is there only if asked for. */
export function hookSettings({ afterCalls }: AgentHooks, command: string, beforeCalls: boolean): HookSettings {
  const events = ["UserPromptSubmit", ...(beforeCalls ? ["PreToolUse"] : []), afterCalls, "Stop"];
  return Object.fromEntries(
    events.map((event) => [event, [{ hooks: [{ type: "command", command, timeout: TIMEOUT_S }] }]]),
  );
}

/** What has just happened. The agent's log may not have it yet. */
export type Happening =
  | { readonly type: "prompt"; readonly text: string }
  | { readonly type: "call"; readonly call: Call }
  | { readonly type: "results"; readonly steps: readonly { readonly call: Call; readonly result: Result }[] }
  | { readonly type: "answer"; readonly text: string };

export type HookEvent = {
  readonly name: string;
  readonly session: string;
  readonly log?: string;
  /** Undefined for a subagent's events, and for those that no checkpoint waits for. */
  readonly happening?: Happening;
};

/** Undefined if the input is no hook event. */
export function readHookEvent(input: unknown): HookEvent | undefined {
  const event = objectOf(input);
  const [name, session] = [stringOf(event.hook_event_name), stringOf(event.session_id)];
  if (!name || !session) return undefined;
  return {
    name,
    session,
    log: stringOf(event.transcript_path),
    happening: event.agent_id ? undefined : happeningIn(event),
  };
}

function happeningIn(event: JsonObject): Happening | undefined {
  switch (event.hook_event_name) {
    case "UserPromptSubmit":
      return { type: "prompt", text: stringOf(event.prompt) ?? "" };
    case "PreToolUse":
      return { type: "call", call: callIn(event) };
    case "PostToolUse":
    case "PostToolUseFailure":
      return event.is_interrupt ? undefined : { type: "results", steps: [stepIn(event)] };
    case "PostToolBatch":
      return { type: "results", steps: [event.tool_calls ?? []].flat().map((call) => stepIn(objectOf(call))) };
    case "Stop":
      return { type: "answer", text: stringOf(event.last_assistant_message) ?? "" };
    default:
      return undefined;
  }
}

const callIn = ({ tool_use_id, tool_name, tool_input = {} }: JsonObject): Call => ({
  kind: "call",
  id: `${tool_use_id}`,
  name: `${tool_name}`,
  arguments: JSON.stringify(tool_input),
});

function stepIn(event: JsonObject) {
  const { tool_response: response = "", error } = event;
  const call = callIn(event);
  if (typeof error === "string") return { call, result: resultOf(call.id, error, true) };
  const content = loggedParts(response);
  if (content.length) return { call, result: { kind: "result", callId: call.id, content } satisfies Result };
  // Claude Code gives a tool's own record of a call that succeeded, and not the text that its model reads.
  const { stdout, stderr = "" } = objectOf(response);
  const output = typeof stdout === "string" ? `${stdout}\n${stderr}`.trim() : JSON.stringify(response);
  return { call, result: resultOf(call.id, output, false) };
}

/** `advice` is for the model, and keeps a call from running or an answer from ending the task. `notice` is for the person. */
export type HookAnswer = { readonly advice?: string; readonly notice?: string };

export function writeHookAnswer({ advice, notice }: HookAnswer, event: HookEvent | undefined): JsonObject {
  if (!advice || !event) return { systemMessage: notice };
  if (event.happening?.type === "answer") return { systemMessage: notice, decision: "block", reason: advice };
  const output =
    event.happening?.type === "call"
      ? { permissionDecision: "deny", permissionDecisionReason: advice }
      : { additionalContext: advice };
  return { systemMessage: notice, hookSpecificOutput: { hookEventName: event.name, ...output } };
}
