import { expect, test } from "vitest";
import { decideAfterRound } from "../../src/loop/after-round.ts";

test.each([
  ["an answer is reviewed", { stop: "end" }, [false, "review", "end"]],
  ["our calls run, and there is another round", { callsServer: true }, [true, "round", "tools"]],
  ["beside the client's calls, ours run first", { callsServer: true, callsClient: true }, [true, "review", "tools"]],
  ["a call of ours that was cut short never runs", { stop: "length", callsServer: true }, [false, "end", "length"]],
  ["the client's calls are reviewed even so", { stop: "length", callsClient: true }, [false, "review", "length"]],
  ["and in the last round", { callsClient: true, isLastRound: true }, [false, "review", "tools"]],
  ["no round is left to read our result", { callsServer: true, isLastRound: true }, [false, "end", "length"]],
  ["or to act on the review of an answer", { stop: "end", isLastRound: true }, [false, "end", "end"]],
])("%s", (_, facts, [runsServerCalls, next, stop]) => {
  const usual = { stop: "tools", callsServer: false, callsClient: false, isLastRound: false };
  expect(decideAfterRound({ ...usual, ...facts })).toEqual({ runsServerCalls, next, stop });
});
