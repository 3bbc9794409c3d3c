import type { JsonObject } from "./json.ts";

/** A tool of the operator's. A failure is a result with `isError`. */
export type ServerTool = {
  readonly name: string;
  readonly description?: string;
  readonly schema: JsonObject;
  readonly readOnly: boolean;
  call(input: JsonObject, signal: AbortSignal): Promise<{ readonly text: string; readonly isError?: boolean }>;
};

export type ToolSource = { toolsOf(servers: readonly string[]): Promise<readonly ServerTool[]> };
