// What a run's journal can hold. Stored journals must stay readable, so facts and their fields are only ever added.

import type { JsonObject } from "../../core/json.ts";
import type { Media } from "../../core/transcript.ts";
import type { Actor } from "../actor.ts";
import type { Mode } from "../modes.ts";
import type { Plan } from "../roles/plan.ts";
import type { CallerToolDefinition } from "../tools/caller-tools.ts";
import type { Risk } from "../tools/risk.ts";

/** What a person is asked to allow: one revision of the plan, or one call with exactly these arguments. */
export type ApprovalRequest = {
  readonly kind: "plan" | "call" | "outcome_unknown";
  readonly revision: number;
  readonly risk: Risk;
  readonly expires_at: string;
  readonly call_id?: string;
  readonly tool?: string;
  readonly arguments?: JsonObject;
  /** How the call differs from the plan. */
  readonly differences?: readonly string[];
};

export type ApprovalDecision = {
  readonly status: "approved" | "denied" | "expired";
  /** Arguments that the person put in place of the model's. */
  readonly edited_arguments?: JsonObject;
  readonly note?: string;
  readonly decided_by?: Actor;
};

export type Review = {
  readonly task_success?: boolean;
  readonly quality_score?: number;
  readonly unexpected_issues: readonly string[];
  readonly lessons_learned: readonly string[];
  readonly deviations: readonly string[];
  readonly planned_steps: number;
  readonly actual_steps: number;
  /** Why the reviewer gave no verdict. */
  readonly error?: string;
};

export type ModelCall = { readonly id: string; readonly name: string; readonly arguments: string };

export type RunEnding = {
  readonly status: "completed" | "rejected" | "cancelled" | "failed";
  readonly reason?: string;
};

export type RunPause = {
  readonly reason: string;
  /** Without it, the run goes on as soon as a process with its agent finds it. */
  readonly retry_at?: string;
};

/** The time and money that the work behind a fact took. */
export type RunSpending = {
  readonly ms?: number;
  readonly cost_usd?: number;
  readonly cost_complete?: boolean;
  /** What models without a price are taken to have cost. It counts toward the limit, and is no part of the cost. */
  readonly assumed_usd?: number;
};

export type Fact = RunSpending &
  (
    | {
        readonly type: "started";
        readonly agent: string;
        readonly task: string;
        readonly mode: Mode;
        readonly lessons: readonly string[];
        /** The caller's own context. No model is shown it. */
        readonly metadata?: JsonObject;
        readonly tools?: readonly CallerToolDefinition[];
        /** A webhook is to hear of the end, even if a process that knows of none ends the run. */
        readonly has_webhook?: true;
      }
    /** A valid plan, from the planner or from the executor's call with this id. */
    | { readonly type: "planned"; readonly plan: Plan; readonly call_id?: string; readonly model?: string }
    /** The latest plan takes force. */
    | { readonly type: "adopted" }
    | { readonly type: "answered"; readonly text: string; readonly by?: Actor }
    | ({ readonly type: "approval_requested"; readonly id: string } & ApprovalRequest)
    /** The webhook was sent the approval with this id. */
    | { readonly type: "approval_announced"; readonly id: string; readonly delivered: boolean }
    | ({ readonly type: "approval_decided"; readonly id: string } & ApprovalDecision)
    /** The webhook was sent the question or the pause just before this. */
    | { readonly type: "announced"; readonly delivered: boolean }
    /** One of the executor's replies. One without calls is its last. */
    | { readonly type: "replied"; readonly text: string; readonly calls: readonly ModelCall[]; readonly model?: string }
    /** Written before the call is made. */
    | {
        readonly type: "call_started";
        readonly call_id: string;
        readonly tool: string;
        readonly arguments: JsonObject;
        readonly step?: number;
        /** The caller runs this tool, and is to send its result under this id. */
        readonly for_caller?: { readonly id: string; readonly expires_at: string };
      }
    /** What the executor is told of a call, whether it ran or not. */
    | {
        readonly type: "call_finished";
        readonly call_id: string;
        readonly text: string;
        readonly is_error: boolean;
        /** They are for the executor, and are left out of the entries that a person or a caller reads. */
        readonly images?: readonly Media[];
        /** It began and gave no result, so it may have had its effect. */
        readonly cut_off?: true;
      }
    | { readonly type: "reviewed"; readonly review: Review }
    | ({ readonly type: "paused" } & RunPause)
    | { readonly type: "resumed" }
    /** Work whose result was lost to a crash or a cancellation. It is the only fact that can follow the end. */
    | { readonly type: "interrupted" }
    | ({ readonly type: "ended"; readonly by?: Actor } & RunEnding)
  );

export type FactOf<Type extends Fact["type"]> = Extract<Fact, { type: Type }>;

export type Entry = Fact & { readonly seq: number; readonly at: string };
