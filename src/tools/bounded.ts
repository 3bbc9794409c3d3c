import * as z from "zod";
import { messageOf } from "../core/fault.ts";
import type { ToolOutput } from "../core/server-tool.ts";

export const timeoutSchema = z.number().positive().max(86_400).default(300);
const MAX_CHARACTERS = 100_000;

/** Runs a tool so that whatever it does, be it hang, throw or return megabytes, ends in one output of bounded size. */
export async function bounded(
  run: (signal: AbortSignal) => Promise<ToolOutput>,
  timeoutS: number,
  signal: AbortSignal,
): Promise<ToolOutput> {
  if (signal.aborted) return { text: "The call was stopped before it began.", isError: true };
  const stopping = new AbortController();
  const stopped = new Promise<never>((_, reject) =>
    stopping.signal.addEventListener("abort", () => reject(stopping.signal.reason)),
  );
  const stop = (why: string) => stopping.abort(new Error(`${why}. It may still have had its effect.`));
  const leave = () => stop("The call was stopped");
  const timer = setTimeout(stop, timeoutS * 1000, `The tool gave no result within ${timeoutS} s`);
  signal.addEventListener("abort", leave);
  const output = await Promise.race([stopped, run(stopping.signal)]).catch(
    (error): ToolOutput => ({ text: messageOf(error), isError: true, cutOff: stopping.signal.aborted || undefined }),
  );
  clearTimeout(timer);
  signal.removeEventListener("abort", leave);
  return { ...output, text: withinSizeLimit(output.text) };
}

/** Cuts a result that is too long, and says so. */
export function withinSizeLimit(text: string): string {
  const excess = text.length - MAX_CHARACTERS;
  if (excess <= 0) return text;
  return `${text.slice(0, MAX_CHARACTERS).replace(/[\ud800-\udbff]$/, "")}\n[${excess} more characters left out]`;
}
