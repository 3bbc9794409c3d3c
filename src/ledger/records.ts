// The ledger's records, spelled as the admin API gives them.

import type { AdviceFailure } from "../core/advisors.ts";
import type { Stop } from "../core/events.ts";
import type { FaultCode } from "../core/fault.ts";
import type { Mend } from "../core/mends.ts";
import type { ConsultationTrigger, Verdict } from "../core/transcript.ts";

/** `message` is content: it expires, and may not have been stored. */
export type Cause = { readonly code: FaultCode; readonly status: number; readonly message?: string };

/** What an attempt was made for, where that is not one of the executor's own rounds. */
export type AttemptPurpose = {
  /** The id of its consultation. */
  readonly consultation?: string;
  /** The rule under which the advisor's model took this round. */
  readonly handover?: "plan_first" | "take_over";
  /** What another model did because the executor can't. */
  readonly assist?: "web_search" | "image" | "safeguards";
};

/** A round (`message`) or consultation (`advisor_message`) that a provider billed. */
export type IterationRecord = AttemptPurpose & {
  readonly type: string;
  readonly model: string;
  readonly input_tokens: number;
  readonly output_tokens: number;
  readonly cache_read_input_tokens: number;
  readonly cache_creation_input_tokens: number;
  /** Null when the price is unknown. */
  readonly cost_usd: number | null;
  readonly started_at: string;
  readonly latency_ms: number;
  /** The provider didn't report these counts. */
  readonly estimated?: boolean;
  readonly error?: FaultCode;
};

export type FailureRecord = Cause &
  AttemptPurpose & {
    readonly type: string;
    readonly model: string;
    readonly started_at: string;
    readonly latency_ms: number;
  };

export type ConsultationRecord = {
  /** Missing from turns that the first release recorded. */
  readonly id?: string;
  readonly name?: string;
  readonly model: string;
  readonly trigger: ConsultationTrigger;
  /** The name of a `custom` checkpoint. */
  readonly checkpoint?: string;
  readonly status: "ok" | "error";
  readonly verdict?: Verdict;
  readonly error?: AdviceFailure;
  /** What really went wrong, which the executor is not told. */
  readonly cause?: string;
  /** False when it was refused before any model was asked. */
  readonly dispatched: boolean;
  readonly shortened?: boolean;
  readonly fee_usd?: number;
  /** Unknown for one that the provider ran. */
  readonly latency_ms?: number;
  readonly question?: string;
  /** The executor's calls that a checkpoint asked about. Long arguments are cut. */
  readonly calls?: readonly { readonly id: string; readonly name: string; readonly arguments: string }[];
  readonly advice?: string;
};

/** Stands for the route of every turn that an evaluation takes. No real route can have this name. */
export const EVAL_ROUTE = "(eval)";

export type TurnRecord = {
  readonly id: string;
  readonly created_at: string;
  readonly key?: string;
  readonly api?: string;
  /** As the client sent it. */
  readonly model: string;
  /** The id of the coding agent's subagent that sent it. */
  readonly subagent?: string;
  /** A digest of the user that the request named. */
  readonly user?: string;
  readonly route?: string;
  /** The split route that the client named, and the route or model that it chose. */
  readonly split?: { readonly route: string; readonly arm: string };
  /** The model that answered, or was last tried. */
  readonly executor: string;
  readonly conversation?: string;
  readonly traceparent?: string;
  readonly status: "ok" | "error" | "aborted";
  readonly error?: Cause;
  /** Why the reply ended. Missing from a turn without one, and from turns that the first release recorded. */
  readonly stop?: Stop;
  /** The model that failed, if another then answered in its place. */
  readonly fallback_from?: string;
  readonly latency_ms: number;
  /** The sum of the costs that are known. */
  readonly cost_usd: number;
  readonly cost_complete: boolean;
  /** An estimate: the executor's tokens at the price of the first advisor. */
  readonly advisor_only_cost_usd?: number;
  readonly iterations: readonly IterationRecord[];
  readonly consultations: readonly ConsultationRecord[];
  readonly failed_attempts: readonly FailureRecord[];
  /** What was put right in the models' replies. */
  readonly mended?: readonly Mend[];
  readonly dropped?: readonly string[];
  readonly warnings?: readonly string[];
  readonly restored?: number;
  readonly restore_misses?: number;
};

/** A turn as an operator is shown it. */
export type ListedTurn = TurnRecord & { readonly key_name?: string };

/** The whole prompt, cached tokens included. */
export const promptTokensOf = (iteration: IterationRecord): number =>
  iteration.input_tokens + iteration.cache_read_input_tokens + iteration.cache_creation_input_tokens;

/** One that was cut off because its client left has an error, but no more failed than an aborted turn did. */
export const hasFailed = ({ id, dispatched, status }: ConsultationRecord, { failed_attempts }: TurnRecord): boolean =>
  dispatched &&
  status === "error" &&
  !failed_attempts.some(
    ({ type, consultation, code }) => type === "advisor_message" && consultation === id && code === "aborted",
  );
