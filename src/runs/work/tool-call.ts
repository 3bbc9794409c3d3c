import { asFault } from "../../core/fault.ts";
import type { ServerTool, ToolOutput } from "../../core/server-tool.ts";
import { resultNote } from "../roles/prompts.ts";
import type { CallRecord } from "../state/executor-log.ts";
import type { Fact, FactOf } from "../state/facts.ts";
import type { RunState } from "../state/state.ts";
import { Outage } from "./outage.ts";

/** Makes the failure to reach a tool server an `Outage`, and throws any other error as it is. */
export function throwAsOutage(error: unknown): never {
  const fault = asFault(error);
  throw fault.code === "upstream_unreachable" ? new Outage(fault) : error;
}

/** Throws an `Outage` if the tool's server is out. Asked before a call starts, this keeps the call's approval unspent. */
export const requireReady = async (tool: ServerTool): Promise<void> => tool.ready?.().catch(throwAsOutage);

/** Makes a call whose start is in the journal. Throws an `Outage` if its server went down and is still out. */
export async function callTool(
  tool: ServerTool,
  started: FactOf<"call_started">,
  run: RunState,
  signal: AbortSignal,
): Promise<Fact> {
  const output = await tool.call(started.arguments, signal, { runId: run.id, metadata: run.start.metadata ?? {} });
  if (output.cutOff && !signal.aborted) await requireReady(tool);
  return resultFact(run.executor.current as CallRecord, tool.readOnly ? { ...output, cutOff: undefined } : output);
}

/** A call's output as the executor is told it, with what a person changed or wrote. */
export const resultFact = (
  { id, edited, note }: CallRecord,
  { text, isError = false, cutOff, images }: ToolOutput,
): Fact => ({
  type: "call_finished",
  call_id: id,
  text: resultNote(text, edited, note),
  is_error: isError,
  cut_off: cutOff,
  images,
});
