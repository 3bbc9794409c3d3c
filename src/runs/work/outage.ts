// An outage pauses a run, and never ends it.
import { Fault } from "../../core/fault.ts";
import type { Fact } from "../state/facts.ts";
import type { RunState } from "../state/state.ts";

const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 300_000;
/** The most of a provider's `Retry-After` that is obeyed. */
const LONGEST_ASKED_MS = 3_600_000;

/** A provider or a tool server is out, and the same work may succeed later. */
export class Outage extends Fault {
  constructor({ code, message, retryAfterMs }: Pick<Fault, "code" | "message" | "retryAfterMs">) {
    super(code, message, { retryAfterMs });
  }
}

/** Anthropic and OpenAI can answer 400 when an account's credit or spending limit is used up, and Google to a bad key. */
const ABOUT_THE_ACCOUNT = /credit balance|API usage limits|billing hard limit|API key (?:expired|not valid)/i;

/** A provider's key has expired, or its credit has run out. Once calls have been made, a run waits for that to be mended. */
export function isLapse({ code, status, message }: Fault, run: RunState): boolean {
  const isRefused =
    status === 400 ? ABOUT_THE_ACCOUNT.test(message) : code === "upstream_error" && [401, 402, 403].includes(status);
  return isRefused && run.executor.calls.some(({ starts }) => starts > 0);
}

/** Each wait is twice the last, give or take a fifth, so that the runs which one outage stopped don't return at once. */
export function pauseFor({ message, retryAfterMs = 0 }: Outage, run: RunState): Fact {
  const backoff = Math.min(FIRST_WAIT_MS * 2 ** run.pausesInARow, LONGEST_WAIT_MS) * (0.8 + 0.4 * Math.random());
  const wait = Math.max(backoff, Math.min(retryAfterMs, LONGEST_ASKED_MS));
  return { type: "paused", reason: run.withCallWarning(message), retry_at: new Date(Date.now() + wait).toISOString() };
}
