// How advisors appear in the executor's request.
import { GATEWAY_ADVISORS } from "../../core/advisors.ts";
import { invalid } from "../../core/fault.ts";
import { isAdvisor, isFunction, type ModelRequest, type Tool } from "../../core/request.ts";
import { type Message, preambleLength, text } from "../../core/transcript.ts";
import type { Advisor } from "../advisor.ts";
import { guidance } from "../prompts.ts";

/** A declared advisor's function takes its place in the list; a route's go last. */
export function withFunctions(tools: readonly Tool[], advisors: readonly Advisor[]): Tool[] {
  const functions = advisors.map((advisor) => advisor.tool);
  const replaced = tools.map((tool) => (isAdvisor(tool) ? (functions.shift() ?? tool) : tool));
  return [...replaced, ...functions];
}

/** The request for a provider that runs Anthropic's tool itself, and knows the advisor as `model`. */
export const withNativeAdvisor = (request: ModelRequest, model: string): ModelRequest => ({
  ...request,
  tools: request.tools.map((tool) => (isAdvisor(tool) ? { ...tool, parameters: { ...tool.parameters, model } } : tool)),
  toolChoice: namesType(request) ? { mode: "tool", name: "advisor" } : request.toolChoice,
});

const namesType = ({ toolChoice, tools }: ModelRequest): boolean =>
  toolChoice?.mode === "tool" &&
  (GATEWAY_ADVISORS.some((type) => type === toolChoice.name) ||
    tools.some((tool) => isAdvisor(tool) && tool.type === toolChoice.name));

/** `tool_choice` can name an advisor by its type or by its function. Throws a Fault if it names a type in vain. */
export function forcedAdvisor(request: ModelRequest, advisors: readonly Advisor[]): Advisor | undefined {
  const { toolChoice, tools } = request;
  if (toolChoice?.mode === "required" && tools.length && tools.every(isAdvisor)) return advisors[0];
  if (toolChoice?.mode !== "tool") return undefined;
  const { name } = toolChoice;
  if (tools.some((tool) => isFunction(tool) && tool.name === name)) return undefined;
  if (!namesType(request)) return advisors.find(({ tool }) => tool.name === name);
  if (!advisors.length) throw invalid("tool_choice", `it names ${name}, but tools has no advisor`);
  return advisors.find(({ type }) => type === name) ?? advisors[0];
}

export function withGuidance(
  messages: readonly Message[],
  wording: boolean | string | undefined,
  advisors: readonly Advisor[],
): readonly Message[] {
  if (!wording || !advisors.length) return messages;
  const added = text(wording === true ? guidance(advisors.map(({ tool }) => tool.name)) : wording);
  const end = preambleLength(messages);
  const last = messages[end - 1];
  if (!last?.parts.every((part) => part.kind === "text"))
    return messages.toSpliced(end, 0, { role: "system", parts: [added] });
  return messages.with(end - 1, { ...last, parts: [...last.parts, added] });
}
