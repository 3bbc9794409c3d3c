import type { AdviceFailure, Outcome } from "../../core/advisors.ts";
import type { Fault, FaultCode } from "../../core/fault.ts";

const FAILURES: Partial<Record<FaultCode, AdviceFailure>> = {
  budget_exceeded: "budget_exceeded",
  rate_limited: "too_many_requests",
  overloaded: "overloaded",
  context_overflow: "prompt_too_long",
  too_large: "prompt_too_long",
  timeout: "execution_time_exceeded",
  model_not_found: "model_not_found",
};

/** What the executor is told. Only a spent allowance tells it to stop asking. */
const MESSAGES: Record<AdviceFailure, string> = {
  invalid_request: "The call to the advisor was not valid.",
  max_uses_exceeded: "This advisor can't be asked again for now. Carry on without it.",
  budget_exceeded: "The budget for advice is spent for now. Carry on without it.",
  too_many_requests: "The advisor is rate limited at the moment. Carry on without this advice.",
  overloaded: "The advisor is overloaded at the moment. Carry on without this advice.",
  prompt_too_long: "This was too long for the advisor to read. Carry on without this advice.",
  execution_time_exceeded: "The advisor took too long this time. Carry on without this advice.",
  model_not_found: "The advisor's model was not found. Carry on without this advice.",
  unavailable: "The advisor gave no advice this time. Carry on without it.",
};

export const failure = (failure: AdviceFailure, message = MESSAGES[failure]): Outcome => ({
  status: "error",
  failure,
  message,
});

export const failureOf = ({ code }: Fault): AdviceFailure => FAILURES[code] ?? "unavailable";
