import type { JsonObject } from "../core/json.ts";
import type { Headers, ModelRequest } from "../core/request.ts";
import type { Display } from "./display/display.ts";
import type { AgentHooks } from "./hooks.ts";
import type { Launcher } from "./launch/launcher.ts";
import type { SessionLog } from "./logs/session-log.ts";

/** Whose request it is. A side request is an agent's housekeeping, such as a title or a compaction. */
export type SpeakerRole =
  { readonly role: "main" } | { readonly role: "subagent"; readonly id: string } | { readonly role: "side" };

/** What a call does to the project: it only reads, it writes the agent's own plan file, or it may change anything. */
export type Effect = "read" | "plan" | "change";

/** How an agent words the text that it adds to a conversation. Each pattern is tried on the start of a text. */
export type Wording = {
  /** Tags that it wraps its notes in. */
  readonly noteTags: readonly string[];
  /** Its notes that have no tag. */
  readonly notes: RegExp;
  /** Those of its notes that only remind the model of a habit or a rule of its own. */
  readonly reminders: RegExp;
  /** Finds, in a note or at the end of a result, what a person typed while it worked. Group 1 is their words. */
  readonly relayed?: RegExp;
  /** The note with which it hands a task back after compacting the history. */
  readonly compacted: RegExp;
  /** Results after which the rest of the message is the agent's, whatever it says. */
  readonly resultBeforeNotes?: RegExp;
  /** The result of a call to a subagent that goes on working in the background. */
  readonly backgrounded?: RegExp;
  /** Finds, in a note, the end of such work. Group 1 is the call's id. It has the `g` flag. */
  readonly backgroundEnd?: RegExp;
  /** The result of a call that failed, for dialects that have no error flag. */
  readonly failure?: RegExp;
  /** The result of a call that succeeded, whatever the rest of it says. */
  readonly success?: RegExp;
  /** The line that ends the heading which it puts above a command's output. */
  readonly outputHeading?: string;
  /** Lines of a result that never repeat, such as a duration. Unlike the others, it is tried on the whole text. */
  readonly stamps?: RegExp;
  /** The result of a call that a person refused or interrupted. */
  readonly refusal: RegExp;
  /** A line at the start of its system prompt that differs from one request to the next. */
  readonly volatileLine?: RegExp;
  /** Its own system prompts. */
  readonly boilerplate: RegExp;
  /** A system text that shows an application to be built on it, with a prompt of its own. */
  readonly inApplication?: RegExp;
  /** The line that comes before its prompt, or before one that a person has put in its place. */
  readonly beforePrompt?: RegExp;
  /** The project's instructions, such as AGENTS.md, out of one of its notes or system prompts. */
  instructionsIn(text: string): string | undefined;
};

/** All that we know of one coding agent. */
export type CodingAgent = {
  /** The name of its command. */
  readonly name: string;
  /** What people call it. */
  readonly title: string;
  sent(headers: Headers): boolean;
  /** The session that a request belongs to. Subagents belong to their parent's. */
  sessionOf(headers: Headers): string | undefined;
  /** The header in which a subagent's requests differ from its parent's. */
  readonly threadHeader: string;
  roleOf(request: ModelRequest, headers: Headers): SpeakerRole;
  /** Whether a person reads its replies at a terminal. Otherwise a program may take the last text for the answer. */
  isInteractive?(headers: Headers): boolean;
  /** How it is shown advice on an API that has no advisor blocks. */
  readonly display?: Display;
  readonly launcher: Launcher;
  readonly log?: SessionLog;
  readonly hooks?: AgentHooks;
  readonly wording: Wording;
  /** Finds each file that a patch in its own format names. Group 1 is the path. */
  readonly patchedFile?: RegExp;
  /** Its tools whose result is a person's answer. */
  readonly asksPerson: readonly string[];
  /** Its tools that don't always change something, by name. */
  readonly tools: Readonly<Record<string, Effect | ((input: JsonObject) => Effect)>>;
};
