import type { Ending, Stop } from "../../core/events.ts";
import { wireIn } from "../../core/wire.ts";

const REASONS: Record<Stop, string> = {
  end: "end_turn",
  tools: "tool_use",
  length: "max_tokens",
  refusal: "refusal",
  stop_sequence: "stop_sequence",
  pause: "pause_turn",
};

const STOPS = new Map<unknown, Stop>([
  ...Object.entries(REASONS).map(([stop, reason]) => [reason, stop as Stop] as const),
  ["compaction", "pause"],
  ["server_timeout", "pause"],
  ["model_context_window_exceeded", "length"],
  ["schema_enforcement_failed", "length"],
]);

export const readStop = (reason: unknown): Stop => STOPS.get(reason) ?? "end";

/** The provider's own reason is kept if it still says the same. */
export function writeStop(ending: Ending): unknown {
  const reason = wireIn("messages", ending)?.json.stop_reason;
  return reason && readStop(reason) === ending.stop ? reason : REASONS[ending.stop];
}
