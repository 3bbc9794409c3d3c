import * as z from "zod";
import type { Reply } from "../../core/events.ts";
import { Fault } from "../../core/fault.ts";
import type { FunctionTool, ModelRequest } from "../../core/request.ts";
import { isCall, type Message, resultOf, said } from "../../core/transcript.ts";
import type { ReadResult } from "./plan.ts";
import { repairNote } from "./prompts.ts";

/** How many times an invalid plan or review is sent back. */
export const MAX_REPAIRS = 2;

const CUT_SHORT = "arguments: they were cut short, or were not complete JSON.";

export type ModelQuestion = Pick<ModelRequest, "model" | "messages" | "tools" | "thinking"> & {
  /** A tool to force, where the model can be forced. */
  readonly forceTool?: string;
};

/** One turn of the gateway, on behalf of a run. Throws a Fault. */
export type AskModel = (question: ModelQuestion) => Promise<Reply>;

export function toolFrom(name: string, description: string, schema: z.ZodType): FunctionTool {
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, { io: "input" });
  return { kind: "function", name, description, schema: parameters };
}

/** A run never carries on from a reply that was cut short or refused. */
export function requireComplete(reply: Reply, role: string): Reply {
  if (reply.stop === "refusal") throw new Fault("refused", `The ${role} refused.`);
  if (reply.stop === "length" || reply.stop === "pause")
    throw new Fault("upstream_error", `The ${role}'s reply was cut short.`);
  return reply;
}

/** Gets a valid call to `tool`, sending the problems back for repair. Throws a Fault if none comes. */
export async function askFor<T>(
  ask: AskModel,
  role: string,
  question: Omit<ModelQuestion, "tools">,
  tool: FunctionTool,
  read: (raw: string) => ReadResult<T> | Promise<ReadResult<T>>,
): Promise<T> {
  const messages: Message[] = [...question.messages];
  for (let repairs = 0; ; repairs += 1) {
    const reply = await ask({ ...question, messages: [...messages], tools: [tool], forceTool: tool.name });
    // JSON that a model forgot to close looks the same as a reply that was cut short, so that is sent back too.
    const isCut = reply.stop === "length";
    const parts = isCut ? [] : requireComplete(reply, role).parts;
    const calls = parts.filter(isCall);
    const call = calls.find(({ name }) => name === tool.name);
    const result = call
      ? await read(call.arguments)
      : { problems: isCut ? CUT_SHORT : `There was no call to ${tool.name}, the only tool that you can use.` };
    if (result.problems === undefined) return result.value;
    if (repairs === MAX_REPAIRS)
      throw new Fault(
        "upstream_error",
        `The ${role} gave nothing valid after ${MAX_REPAIRS} repairs: ${result.problems}`,
      );
    const note = repairNote(tool.name, result.problems);
    if (!isCut) messages.push({ role: "assistant", parts });
    messages.push(
      calls.length ? { role: "user", parts: calls.map(({ id }) => resultOf(id, note, true)) } : said("user", note),
    );
  }
}
