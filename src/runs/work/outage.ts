// An outage pauses a run, and never ends it.
import { Fault } from "../../core/fault.ts";
import { isOutage, UNPARSED_CALL } from "../../providers/retry/backoff.ts";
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
function isLapse({ code, status, message }: Fault, run: RunState): boolean {
  const isRefused =
    status === 400 ? ABOUT_THE_ACCOUNT.test(message) : code === "upstream_error" && [401, 402, 403].includes(status);
  return isRefused && run.executor.calls.some(({ starts }) => starts > 0);
}

/** The provider cancelled the request at its end. */
const CANCELLED = 499;
/** A local server is restarting or reloading the model, or Bedrock's model failed. A mistaken setting looks the same. */
const MODEL_IS_GONE = [404, 424];
/** OpenRouter answers 404 when no host of a model can take something that the request has. */
const NO_HOST_FITS = /no endpoints found that/i;

function isModelAway({ code, status, message }: Fault, hasAnswered: boolean): boolean {
  if (code === "context_overflow" || UNPARSED_CALL.test(message) || NO_HOST_FITS.test(message)) return false;
  return status === CANCELLED || (hasAnswered && MODEL_IS_GONE.includes(status));
}

/** Whether the run should wait for a model that failed in this way. */
export const mayPass = (fault: Fault, model: string, run: RunState): boolean =>
  isOutage(fault) || isLapse(fault, run) || isModelAway(fault, run.modelsThatAnswered.has(model));

/** Each wait is twice the last, give or take a fifth, so that the runs which one outage stopped don't return at once. */
export function pauseFor({ message, retryAfterMs = 0 }: Outage, run: RunState): Fact {
  const backoff = Math.min(FIRST_WAIT_MS * 2 ** run.pausesInARow, LONGEST_WAIT_MS) * (0.8 + 0.4 * Math.random());
  const wait = Math.max(backoff, Math.min(retryAfterMs, LONGEST_ASKED_MS));
  return { type: "paused", reason: run.withCallWarning(message), retry_at: new Date(Date.now() + wait).toISOString() };
}
