// What a person at a terminal is told of consultations and handovers, in a line each.
import type { AdviceFailure } from "../../core/advisors.ts";
import type { ConsultationTrigger, Verdict } from "../../core/transcript.ts";

export type RunningConsultation = { readonly trigger: ConsultationTrigger; readonly model: string };

export type EndedConsultation = {
  readonly trigger: ConsultationTrigger;
  readonly verdict?: Verdict;
  readonly error?: AdviceFailure;
};

export type HandoverStatus = {
  readonly reason: "plan_first" | "take_over" | "hand_back";
  readonly model: string;
  readonly overBudget?: boolean;
};

const SUBJECTS: Record<ConsultationTrigger, string> = {
  executor: "the executor's question",
  user: "your question",
  forced: "the request",
  before_tools: "the next action",
  stuck: "repeated attempts",
  every: "progress so far",
  custom: "a checkpoint",
  done: "the finished work",
};

const FAILURES: Partial<Record<AdviceFailure, string>> = {
  budget_exceeded: "the budget is spent",
  max_uses_exceeded: "it was asked too often",
};

export const startHeadline = ({ trigger, model }: RunningConsultation): string =>
  `Consulting ${model} on ${SUBJECTS[trigger]}`;

export function endHeadline({ trigger, verdict, error }: EndedConsultation): string {
  const subject = SUBJECTS[trigger];
  if (error) return `No advice on ${subject}: ${FAILURES[error] ?? error.replaceAll("_", " ")}`;
  if (!verdict) return `Advice on ${subject}`;
  return verdict === "approve" ? `The advisor approved ${subject}` : `The advisor sent back ${subject}`;
}

export function handoverHeadline({ reason, model, overBudget }: HandoverStatus): string {
  switch (reason) {
    case "plan_first":
      return `${model} starts this task`;
    case "take_over":
      return `${model} takes over this task`;
    case "hand_back":
      return `${model} carries on${overBudget ? ": the budget is spent" : ""}`;
  }
}
