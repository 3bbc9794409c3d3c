import { estimatePrompt } from "../core/estimate.ts";
import type { FunctionTool } from "../core/request.ts";
import type { ToolSource } from "../core/server-tool.ts";
import { type Call, resultOf } from "../core/transcript.ts";
import { argumentsObject } from "../dialects/content.ts";
import type { ServerTools } from "../loop/hooks.ts";
import type { Advisor } from "./advisor.ts";
import { clipText } from "./brief/clip.ts";

/** The advisor's side of the loop: tools that only look, and the tokens to keep free for them and their results. */
export type AdvisorTools = ServerTools & { readonly tools: readonly FunctionTool[]; readonly room: number };

export async function advisorToolsFor(
  advisor: Advisor,
  source: ToolSource,
  resultRoom: number,
  signal: AbortSignal,
): Promise<AdvisorTools | undefined> {
  if (!advisor.toolServers.length) return undefined;
  const offered = (await source.toolsOf(advisor.toolServers)).filter((tool) => tool.readOnly);
  if (!offered.length) return undefined;
  const { clean } = advisor;
  const tools = offered.map(({ name, description, schema }): FunctionTool => {
    const shown = JSON.parse(JSON.stringify({ description, schema }), (_, value) =>
      typeof value === "string" ? clean(value) : value,
    );
    return { kind: "function", name, ...shown };
  });
  let calls = 0;

  async function run(call: Call) {
    const tool = offered.find(({ name }) => name === call.name);
    if (!tool)
      return resultOf(call.id, "There is no such tool. You can only look, with the tools that you were given.", true);
    if (++calls > advisor.maxToolCalls)
      return resultOf(call.id, "No more tool calls are allowed. Give your advice now.", true);
    const { text, isError } = await tool.call(argumentsObject(call.arguments), signal);
    return resultOf(call.id, clipText(clean(text), resultRoom / advisor.maxToolCalls), isError);
  }

  return {
    tools,
    room: resultRoom + estimatePrompt({ tools, messages: [] }),
    owns: () => true,
    run: (calls) => Promise.all(calls.map(run)),
  };
}
