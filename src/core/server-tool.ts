import type { JsonObject } from "./json.ts";
import type { Media } from "./transcript.ts";

export type ToolOutput = {
  readonly text: string;
  readonly isError?: boolean;
  readonly images?: readonly Media[];
  /** The call began and gave no result, so it may have had its effect. */
  readonly cutOff?: true;
};

/** The run that a call is made for. */
export type RunContext = { readonly runId: string; readonly metadata: JsonObject };

/** A tool of the operator's, which runs on our side. */
export type ServerTool = {
  readonly name: string;
  readonly description?: string;
  readonly schema: JsonObject;
  readonly readOnly: boolean;
  /** Running it twice with the same input does no more than running it once. */
  readonly idempotent: boolean;
  /** What is wrong with this input, if anything. */
  check(input: JsonObject): string | undefined;
  /** Throws an `upstream_unreachable` Fault if its server is out. */
  ready?(): Promise<void>;
  /** Never rejects: a failure is an output with `isError`. */
  call(input: JsonObject, signal: AbortSignal, run?: RunContext): Promise<ToolOutput>;
};

/** Throws a Fault if a server can't be reached. */
export type ToolSource = { toolsOf(servers: readonly string[]): Promise<readonly ServerTool[]> };
