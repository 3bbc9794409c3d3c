import type { Stop } from "../core/events.ts";

export type RoundFacts = {
  readonly stop: Stop;
  readonly callsServer: boolean;
  readonly callsClient: boolean;
  readonly isLastRound: boolean;
};

export type RoundDecision = {
  /** Whether the calls to the server's tools run. If not, they are left out of the transcript. */
  readonly runsServerCalls: boolean;
  /** Another round at once, a review that may lead to one, or the end of the turn. */
  readonly next: "round" | "review" | "end";
  /** How the turn stops, if it ends here. */
  readonly stop: Stop;
};

export const isComplete = (stop: Stop): boolean => stop === "end" || stop === "tools";

export function decideAfterRound({ stop, callsServer, callsClient, isLastRound }: RoundFacts): RoundDecision {
  // A call of ours that was cut short never runs. A client may run its own, so those are still reviewed.
  if (!isComplete(stop)) return { runsServerCalls: false, next: callsClient ? "review" : "end", stop };
  if (callsClient) return { runsServerCalls: callsServer, next: "review", stop };
  // No round is left to read a result, or to act on a review.
  if (isLastRound) return { runsServerCalls: false, next: "end", stop: callsServer ? "length" : stop };
  return { runsServerCalls: callsServer, next: callsServer ? "round" : "review", stop };
}
