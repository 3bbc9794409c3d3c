import { collect, type Reply, type ReplyEvent, type Sink } from "../core/events.ts";
import { extend } from "../core/extend.ts";
import { type Fault, faultUnder } from "../core/fault.ts";
import type { Mend } from "../core/mends.ts";
import { isCall, type Part } from "../core/transcript.ts";
import type { Usage } from "../core/usage.ts";
import { Mender } from "./mend/mender.ts";
import type { PreparedRequest } from "./prepare/prepare-request.ts";
import { StopWatcher } from "./prepare/stop-sequences.ts";
import type { SendOptions, Target } from "./provider.ts";

/** One try, however it went. It has `usage` if the provider bills for it. */
export type Attempt = {
  readonly target: Target;
  readonly at: number;
  readonly ms: number;
  readonly usage?: Usage;
  readonly fault?: Fault;
  readonly mended?: readonly Mend[];
};

export type AttemptResult = Attempt &
  ({ readonly reply: Reply; readonly usage: Usage; readonly fault?: undefined } | { readonly fault: Fault });

export type AttemptOptions = Pick<SendOptions, "signal" | "writer"> & {
  /** Told of each try that a rate limit moved on to the provider's next key. */
  onAttempt(limited: Attempt): void;
};

/** Sends a prepared request once. It doesn't throw: a failure comes back with whatever it is likely to have cost. */
export async function attempt(
  prepared: PreparedRequest,
  target: Target,
  { signal, writer, onAttempt }: AttemptOptions,
  sink: Sink,
): Promise<AttemptResult> {
  const { request, dialect, tools, searches, stops } = prepared;
  const watcher = stops?.length ? new StopWatcher(stops) : undefined;
  let at = Date.now();
  const parts: Part[] = [];
  const mender = new Mender(prepared, target.profile);
  let reached = false;
  let midPart = false;
  const isMidPart = () => midPart;
  const onSent = () => {
    reached = true;
  };
  const onKeyLimited = (fault: Fault) => {
    onAttempt({ target, at, ms: Date.now() - at, fault });
    at = Date.now();
    reached = false;
  };
  const pass = (mended: readonly ReplyEvent[]) => {
    const restored = tools.toClient(watcher?.cut(mended) ?? mended);
    const events = searches?.toClient(restored) ?? restored;
    collect(events, parts);
    midPart = events.at(-1)?.type === "delta";
    return sink(events);
  };
  try {
    const ending = await target.provider.send(
      { request, dialect, profile: target.profile, signal, writer, onSent, isMidPart, onKeyLimited },
      (sent) => pass(mender.mend(sent)),
    );
    const last = mender.lastEvents(ending);
    if (last.length) await pass(last);
    const { usage: tokens, stop: ownStop } = mender.end(ending, parts);
    const usage = searches?.counted(tokens) ?? tokens;
    // Calls that came before a stop sequence still need their results.
    const stopSequence = parts.some(isCall) ? undefined : watcher?.met;
    const stop = watcher?.met ? (stopSequence ? "stop_sequence" : "tools") : ownStop;
    const reply = extend(ending, { parts, usage, stop, stopSequence });
    return { target, at, ms: Date.now() - at, usage, reply, mended: mender.mended };
  } catch (error) {
    const fault = faultUnder(signal, error);
    // A provider bills for work that it had begun, whether or not we stayed for the end of it.
    const usage =
      mender.hasBegun || (reached && (signal.aborted || fault.code === "timeout")) ? mender.usageSoFar() : undefined;
    return { target, at, ms: Date.now() - at, usage, fault };
  }
}
