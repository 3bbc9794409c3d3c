import type { Ending, Stop } from "../../core/events.ts";
import { Fault } from "../../core/fault.ts";
import { wireIn } from "../../core/wire.ts";
import { usageCodec } from "../openai-usage.ts";

export const { readUsage, writeUsage } = usageCodec("chat", "prompt_tokens", "completion_tokens");

const REASONS: Record<Stop, string> = {
  end: "stop",
  tools: "tool_calls",
  length: "length",
  refusal: "content_filter",
  stop_sequence: "stop",
  pause: "length",
};

export function readStop(reason: unknown): Stop {
  const said = typeof reason === "string" ? reason.toLowerCase() : "";
  if (/error|malformed|insufficient|abort/.test(said)) {
    throw new Fault("upstream_error", `the model stopped with finish_reason "${reason}"`);
  }
  if (/length|max_tokens|context_window/.test(said)) return "length";
  if (/^content_filter|safety|sensitive/.test(said)) return "refusal";
  return said === "tool_calls" ? "tools" : "end";
}

/** The provider's own reason is kept if it still says the same. A refusal in words ends with `stop`. */
export function writeStop(ending: Ending, refusedInWords: boolean): unknown {
  const reason = wireIn("chat", ending)?.container?.finish_reason;
  const stop = refusedInWords && ending.stop === "refusal" && reason !== "content_filter" ? "end" : ending.stop;
  return reason && readStop(reason) === stop ? reason : REASONS[stop];
}
