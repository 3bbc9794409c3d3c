import { Fault } from "../core/fault.ts";
import { isFunction, type ModelRequest, type ToolChoice } from "../core/request.ts";
import type { ToolName } from "../core/transcript.ts";

/** A round's `tool_choice`. The server's tools stay declared to the end, since caches and signed thinking need that. */
export function choiceFor(
  { toolChoice, tools }: ModelRequest,
  isServerTool: (tool: ToolName) => boolean,
  round: { readonly isFirst: boolean; readonly isLast: boolean },
): ToolChoice | undefined {
  const required = toolChoice?.mode === "required";
  // A client that requires a call to a tool of its own still needs one after ours have run.
  if (toolChoice?.mode === "tool" || (required && !tools.filter(isFunction).every(isServerTool))) return toolChoice;
  if (round.isLast) return { mode: "none" };
  return required && !round.isFirst ? { mode: "auto" } : toolChoice;
}

/** A model that we didn't know to be unforcible says so with a 4xx. */
export const rejectsChoice = (error: unknown): boolean =>
  error instanceof Fault && error.status < 500 && /tool.?choice/i.test(error.message);
