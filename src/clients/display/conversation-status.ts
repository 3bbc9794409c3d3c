import type { EndedConsultation, HandoverStatus, RunningConsultation } from "./headlines.ts";

/** The answer to `GET /v1/conversations/:name`. */
export type ConversationStatus = {
  readonly cost_usd: number;
  readonly advisor_cost_usd: number;
  /** False if a model's price or token count was unknown, so that the true cost is higher. */
  readonly cost_complete: boolean;
  /** Oldest first. */
  readonly consultations: readonly (EndedConsultation & {
    readonly model: string;
    readonly status: "ok" | "error";
    readonly advice?: string;
  })[];
  /** The route's limits, and whether they refused the latest consultation. */
  readonly budget: { readonly exhausted: boolean } | null;
  readonly consulting: boolean;
  /** The consultations that are under way. */
  readonly running: readonly RunningConsultation[];
  /** Set while the advisor's model does the executor's work. */
  readonly handover: HandoverStatus | null;
};
