/** Sums over turns. Token counts are whole prompts, cached tokens included; money is in nanodollars. */
export const MEASURES = [
  "turns",
  "failed_turns",
  "consulted_turns",
  "incomplete_costs",
  "consultations",
  "failed_consultations",
  "executor_input",
  "executor_cached",
  "executor_output",
  "executor_cost",
  "advisor_input",
  "advisor_cached",
  "advisor_output",
  "advisor_cost",
  /** The cost of the turns that can be compared, and of their executor tokens at their advisor's price. */
  "compared_cost",
  "advisor_only_cost",
  "failed_attempts",
  /** By model, these count against the one that failed, and not the fallback that answered. */
  "fallback_turns",
] as const;
export type Measures = Record<(typeof MEASURES)[number], number>;

/** `conversations` counts those that had their first turn on the arm. */
export const ARM_MEASURES = [...MEASURES, "conversations"] as const;
export type ArmMeasures = Record<(typeof ARM_MEASURES)[number], number>;

/** Sums over consultations. Those that were `refused` went to no model, and are in no other count. */
export const TRIGGER_MEASURES = [
  "consultations",
  "failed",
  "refused",
  "approved",
  "revised",
  "incomplete_costs",
  "input",
  "output",
  "cost",
] as const;
export type TriggerMeasures = Record<(typeof TRIGGER_MEASURES)[number], number>;

/** The statuses of a run that is over. */
export const ENDED = ["completed", "rejected", "cancelled", "failed"] as const;

/** Whose row this is, in the default folder: see home.ts. */
type Homed = { home: string | null };

/** Times are milliseconds since the epoch. `owner` is a client key's id, or empty when the gateway is open. */
export type Tables = {
  turns: {
    id: string;
    at: number;
    owner: string;
    conversation: string | null;
    route: string;
    model: string;
    status: string;
    consultations: number;
    /** 1 if a fallback answered. */
    fallback: number;
    record: string;
  };
  /** What a turn in flight has been billed so far. `at` is when its process last renewed it. */
  open_turns: { id: string; at: number; record: string };
  turn_content: { id: string; at: number; content: string } & Homed;
  daily_usage: { day: string; owner: string; route: string; model: string } & Measures;
  trigger_usage: { day: string; owner: string; route: string; model: string; trigger: string } & TriggerMeasures;
  arm_usage: { day: string; owner: string; split: string; arm: string } & ArmMeasures;
  /** The conversations that `arm_usage` has counted. */
  arm_conversations: { conversation: string; owner: string; split: string; arm: string };
  /** The warnings that have been sent about keys' budgets, or are being sent. */
  budget_warnings: { id: string; at: number };
  /** The part of a conversation that was on one route. */
  conversation_route_usage: Tables["conversation_usage"];
  /** A whole conversation. `route` is that of its first turn, and `at` the time of its last. */
  conversation_usage: { conversation: string; owner: string; route: string; at: number } & Measures;
  /** `task` numbers the conversation's current task, whose share the last two columns are. */
  budgets: {
    conversation: string;
    owner: string;
    at: number;
    consultations: number;
    spent: number;
    task: number;
    task_consultations: number;
    task_spent: number;
  };
  /** `at` is the last use. `stamp` changes with each write, and is null in a row of version 0.1.0. */
  memories: { id: string; at: number; record: string; stamp: string | null } & Homed;
  /** Each config's retention, in the default folder. `agents` is a JSON list of ids. A row counts until `until`. */
  homes: { id: string; content: number; keep_ms: number; agents: string; until: number | null };
  /** A response adds to its chain the items in `preamble`, in the row of `response_inputs` that `input` names, and in `items`. */
  responses: {
    id: string;
    owner: string;
    at: number;
    previous: string | null;
    preamble: string | null;
    input: string | null;
    items: string;
    response: string;
    memory: string;
  } & Homed;
  response_inputs: { id: string; parent: string | null; items: string; at: number } & Homed;
  runs: {
    id: string;
    owner: string;
    agent: string;
    status: string;
    /** The number of its last entry. */
    seq: number;
    /** How many times a worker has claimed it. */
    epoch: number;
    /** When a worker may next claim it; null while there is nothing to do. */
    wake_at: number | null;
    at: number;
    lessons: string | null;
  };
  /** `window_at` and `window_count` are the current minute's requests. */
  keys: {
    id: string;
    hash: string;
    settings: string;
    at: number;
    revoked_at: number | null;
    window_at: number;
    window_count: number;
    home: string | null;
  };
  /** `spent` includes the estimates in `reservations`. */
  key_spend: { owner: string; period: string; spent: number };
  /** `at` is when its process last renewed it. */
  reservations: { id: string; owner: string; period: string; estimate: number; at: number };
  /** The console's. One that a link opened has the link's id; one that was signed out has no `hash`. */
  sessions: { id: string; hash: string | null; expires_at: number };
  journal: { run: string; seq: number; entry: string };
  /** Which response holds an output item. */
  response_items: { id: string; at: number; response: string };
};
