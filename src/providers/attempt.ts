import { estimatePrompt, estimateText } from "../core/estimate.ts";
import { collect, type Ending, type Reply, type ReplyEvent, type Sink, type Stop } from "../core/events.ts";
import { extend } from "../core/extend.ts";
import { type Fault, faultUnder } from "../core/fault.ts";
import type { ModelRequest } from "../core/request.ts";
import { isCall, type Part } from "../core/transcript.ts";
import { NO_TOKENS, type Usage } from "../core/usage.ts";
import type { PreparedRequest } from "./prepare/prepare-request.ts";
import { StopWatcher } from "./prepare/stop-sequences.ts";
import type { Target } from "./provider.ts";

/** One try, however it went. It has `usage` if the provider bills for it. */
export type Attempt = {
  readonly target: Target;
  readonly at: number;
  readonly ms: number;
  readonly usage?: Usage;
  readonly fault?: Fault;
};

export type AttemptResult = Attempt &
  ({ readonly reply: Reply; readonly usage: Usage; readonly fault?: undefined } | { readonly fault: Fault });

/** Sends a prepared request once. It doesn't throw: a failure comes back with whatever it is likely to have cost. */
export async function attempt(
  prepared: PreparedRequest,
  target: Target,
  signal: AbortSignal,
  sink: Sink,
): Promise<AttemptResult> {
  const { request, dialect, tools, stops } = prepared;
  const watcher = stops?.length ? new StopWatcher(stops) : undefined;
  const at = Date.now();
  const parts: Part[] = [];
  let started: (ReplyEvent & { type: "start" }) | undefined;
  let written = "";
  try {
    const ending = await target.provider.send({ request, dialect, profile: target.profile, signal }, (sent) => {
      for (const event of sent) {
        if (event.type === "delta") written += event.text;
        else if (event.type === "start") started = event;
      }
      const events = tools.toClient(watcher?.cut(sent) ?? sent);
      collect(events, parts);
      return sink(events);
    });
    const usage = ending.usage ?? guess(request, estimateText(written));
    // Calls that came before a stop sequence still need their results.
    const stopSequence = parts.some(isCall) ? undefined : watcher?.met;
    const stop = watcher?.met ? (stopSequence ? "stop_sequence" : "tools") : stopOf(ending, parts, prepared);
    const reply = extend(ending, { parts, usage, stop, stopSequence });
    return { target, at, ms: Date.now() - at, usage, reply };
  } catch (error) {
    const fault = faultUnder(signal, error);
    // A provider bills for work that it had begun, whether or not we stayed for the end of it.
    const begun = started || written || signal.aborted;
    const usage = begun ? guess(request, estimateText(written), started?.usage) : undefined;
    return { target, at, ms: Date.now() - at, usage, fault };
  }
}

const guess = (request: ModelRequest, output: number, reported?: Usage): Usage => ({
  ...(reported ?? { ...NO_TOKENS, input: estimatePrompt(request) }),
  output: Math.max(output, reported?.output ?? 0),
  estimated: true,
});

function stopOf({ stop, usage }: Ending, parts: readonly Part[], { request, dialect }: PreparedRequest): Stop {
  if (stop !== "end" && stop !== "tools") return stop;
  if (dialect.hidesTruncation && usage && usage.output === request.maxTokens) return "length";
  // Several providers finish a reply that calls tools with a plain stop.
  return parts.some(isCall) ? "tools" : "end";
}
