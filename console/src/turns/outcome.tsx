// A turn with the status `ok` may still have been cut off, refused, or answered by a fallback.
import type { TurnRecord } from "../api/types.ts";
import { Badge } from "../ui/badge.tsx";
import { spaced } from "../ui/format.ts";
import { Problem, Warning } from "../ui/layout.tsx";

const EARLY_STOPS: Partial<Record<string, { readonly word: string; readonly why: string }>> = {
  length: { word: "cut_off", why: "reached a limit on tokens or rounds, so the reply is cut off" },
  refusal: { word: "refused", why: "refused to answer, or its provider filtered the reply" },
  pause: { word: "cut_off", why: "was paused by its provider before it had finished" },
};

export const stoppedEarly = ({ stop = "end" }: TurnRecord): boolean => stop in EARLY_STOPS;

export const OutcomeBadges = ({ turn: { status, stop = "end", fallback_from } }: { turn: TurnRecord }) => (
  <span className="row tight">
    <Badge of={EARLY_STOPS[stop]?.word ?? status} />
    {fallback_from && <Badge of="fallback" />}
  </span>
);

function failureOf({ status, error, failed_attempts }: TurnRecord): string | undefined {
  if (status !== "error" || !error) return undefined;
  const attempt = failed_attempts.findLast(({ code, type }) => code === error.code && type === "message");
  const message = error.message ?? "The message was not stored, or has expired.";
  return `${attempt?.model ?? "The gateway"} failed with status ${error.status} (${spaced(error.code)}): ${message}`;
}

/** In words, whatever kept a turn from being a plain success. */
export function OutcomeNotices({ turn }: { turn: TurnRecord }) {
  const { status, executor, stop = "end", fallback_from, failed_attempts } = turn;
  const early = EARLY_STOPS[stop];
  const awaited = failed_attempts.findLast(({ code }) => code === "aborted")?.model;
  return (
    <>
      <Problem>{failureOf(turn)}</Problem>
      <Warning>
        {status === "aborted" && `The client stopped the turn${awaited ? ` before ${awaited} had finished` : ""}.`}
      </Warning>
      <Warning>{early && `${executor} ${early.why}.`}</Warning>
      <Warning>{fallback_from && `A fallback answered in place of ${fallback_from}, which was failing.`}</Warning>
    </>
  );
}
