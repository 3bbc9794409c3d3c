// An agent's log lags behind its hooks, so the newest messages come from the event.

import type { Happening } from "../clients/hooks.ts";
import type { LogEntry } from "../clients/logs/session-log.ts";
import { isHeadedOutput, outcomeOf } from "../clients/transcript/calls.ts";
import {
  type Call,
  isCall,
  isResult,
  type Message,
  partsOf,
  type Result,
  resultOf,
  said,
  textOf,
} from "../core/transcript.ts";

/** The messages of this event that the log doesn't have yet. */
export function unlogged(happening: Happening, entries: readonly LogEntry[]): Message[] {
  const messages = entries.flatMap((entry) =>
    entry.kind === "message" && entry.message.parts.length ? entry.message : [],
  );
  const parts = partsOf(messages);
  const calls = new Map(parts.filter(isCall).map((call) => [call.id, call]));
  const results = new Map(parts.filter(isResult).map((result) => [result.callId, result]));
  const last = messages.at(-1);
  const endsWith = (role: Message["role"], text: string) =>
    last?.role === role && !last.parts.some(isCall) && text.trim().endsWith(textOf(last.parts).trim() || "\0");
  const missing = (...made: Call[]) => nonEmpty({ role: "assistant", parts: made.filter(({ id }) => !calls.has(id)) });

  switch (happening.type) {
    case "prompt":
      return endsWith("user", happening.text) ? [] : [said("user", happening.text)];
    case "call":
      return missing(happening.call);
    case "results": {
      const steps = happening.steps.filter(({ call }) => !results.has(call.id));
      const fresh = steps.map(({ call, result }) => {
        const exit = entries.findLast((entry) => entry.kind === "exit" && entry.callId === call.id);
        const flagged = exit?.kind === "exit" ? { ...result, isError: exit.failed } : result;
        return asLoggedBefore(calls.get(call.id) ?? call, flagged, calls, results) ?? flagged;
      });
      return [...missing(...steps.map(({ call }) => call)), ...nonEmpty({ role: "user", parts: fresh })];
    }
    case "answer": {
      if (endsWith("assistant", happening.text)) return [];
      const unanswered = last?.parts
        .filter(isCall)
        .map(({ id }) => resultOf(id, "[This result is not in the log yet.]", false));
      return [...nonEmpty({ role: "user", parts: unanswered ?? [] }), said("assistant", happening.text)];
    }
  }
}

const nonEmpty = (message: Message): Message[] => (message.parts.length ? [message] : []);

/** An event has a command's bare output, and a log puts a heading above it. A repeat must read the same as the last time. */
function asLoggedBefore(
  call: Call,
  result: Result,
  calls: ReadonlyMap<string, Call>,
  results: ReadonlyMap<string, Result>,
): Result | undefined {
  const twin = [...calls.values()].findLast(
    ({ id, name, arguments: input }) => name === call.name && input === call.arguments && results.has(id),
  );
  const earlier = twin && results.get(twin.id);
  if (!earlier || (result.isError !== undefined && outcomeOf(earlier) !== outcomeOf(result))) return undefined;
  const [logged, output] = [textOf(earlier.content), textOf(result.content)];
  const isRepeat = isHeadedOutput(logged, output);
  return isRepeat ? { ...earlier, callId: result.callId } : undefined;
}
