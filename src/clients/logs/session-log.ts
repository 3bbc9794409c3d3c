// What the log that an agent keeps of a session can tell us.
import type { JsonObject } from "../../core/json.ts";
import type { Message } from "../../core/transcript.ts";
import type { Usage } from "../../core/usage.ts";

/** One call to a model. A log may repeat it, and a fork's log may copy it, always under this id. */
export type LoggedCall = { readonly id: string; readonly model: string; readonly usage: Usage };

/** `reply` is the same in all entries of one reply, where the log says so. */
export type LogEntry =
  | { readonly kind: "message"; readonly message: Message; readonly reply?: string }
  | { readonly kind: "usage"; readonly call: LoggedCall; readonly reply?: string }
  /** The history is replaced with this. */
  | { readonly kind: "compaction"; readonly history: readonly Message[] }
  /** The user's side goes on from this line. If it did so before, the person has rewound, and what came since is void. */
  | { readonly kind: "branch"; readonly from: string | null }
  /** The history begins with the first `bytes` of the log whose name ends like this. */
  | { readonly kind: "base"; readonly nameEnd: string; readonly bytes: number }
  /** A command has ended. Its result may not be logged until later. */
  | { readonly kind: "exit"; readonly callId: string; readonly failed: boolean };

/** A subagent's lines name its parent's session. */
export type LogLine = {
  readonly entries: readonly LogEntry[];
  readonly session?: string;
  readonly isSubagent: boolean;
};

/** Reads one file's lines in order, from any line on. Undefined for a line that isn't this agent's. */
export type LineReader = (line: JsonObject) => LogLine | undefined;

export type SessionLog = {
  /** Where the agent keeps its logs. */
  folders(env: NodeJS.ProcessEnv, home: string): string[];
  reader(): LineReader;
};
