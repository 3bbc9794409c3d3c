import type { JsonObject } from "../../core/json.ts";
import type { FunctionTool } from "../../core/request.ts";
import type { ToolSource } from "../../core/server-tool.ts";
import { type Call, type Result, resultOf, text } from "../../core/transcript.ts";
import { argumentsObject } from "../../dialects/content.ts";
import type { ServerTools } from "../../loop/hooks.ts";
import type { Redactor } from "../../redact/redactor.ts";
import type { Advisor } from "../advisor.ts";
import { clipText } from "../brief/clip.ts";
import { READ_RECORD, type ReadRecordOptions, readRecord } from "../brief/read-record.ts";
import type { RecordItem } from "../brief/record.ts";

/** A tool of the advisor's. It only looks, and keeps each result within the options' `tokens`. */
export type AdvisorLookup = {
  readonly tool: FunctionTool;
  run(input: JsonObject, options: ReadRecordOptions): Promise<Pick<Result, "content" | "isError">>;
};

/** The read-only tools of the advisor's MCP servers. Throws a Fault if a server can't be reached. */
export async function serverLookups(advisor: Advisor, source: ToolSource, signal: AbortSignal) {
  const tools = advisor.toolServers.length ? await source.toolsOf(advisor.toolServers) : [];
  return tools
    .filter(({ readOnly }) => readOnly)
    .map(
      (tool): AdvisorLookup => ({
        tool: { kind: "function", name: tool.name, description: tool.description, schema: tool.schema },
        async run(input, { tokens, redact }) {
          const output = await tool.call(input, signal);
          return {
            content: [text(clipText(output.text, tokens, redact)), ...(output.images ?? [])],
            isError: output.isError,
          };
        },
      }),
    );
}

export const recordLookup = (record: readonly RecordItem[]): AdvisorLookup => ({
  tool: READ_RECORD,
  run: async (input, options) => ({ content: readRecord(record, input, options) }),
});

export type AdvisorToolsOptions = {
  readonly maxCalls: number;
  /** Tokens for all of the results together. */
  readonly room: number;
  readonly redact: Redactor;
};

/** The advisor's side of the loop. */
export function advisorTools(
  lookups: readonly AdvisorLookup[],
  { maxCalls, room, redact }: AdvisorToolsOptions,
): ServerTools {
  let calls = 0;

  async function run(call: Call): Promise<Result> {
    const lookup = lookups.find(({ tool }) => tool.name === call.name);
    if (!lookup)
      return resultOf(call.id, "There is no such tool. You can only look, with the tools that you were given.", true);
    if (++calls > maxCalls) return resultOf(call.id, "No more tool calls are allowed. Give your advice now.", true);
    const output = await lookup.run(argumentsObject(call.arguments), { tokens: room / maxCalls, redact });
    return { kind: "result", callId: call.id, ...output };
  }

  return { owns: () => true, run: (calls) => Promise.all(calls.map(run)) };
}
