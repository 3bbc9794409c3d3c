import type { ConsultationRecord } from "../api/types.ts";

/** `asks` is the gist of what the gateway itself puts to the advisor. */
const TRIGGERS: Record<ConsultationRecord["trigger"], { readonly name: string; readonly asks?: string }> = {
  executor: { name: "The executor asked" },
  user: { name: "The user asked", asks: "What is the answer to the user's latest message, and what should come next?" },
  forced: { name: "Forced by tool_choice", asks: "How should the executor go about the request?" },
  before_tools: { name: "Checkpoint before a tool", asks: "Should these calls run as they are?" },
  stuck: { name: "Checkpoint when stuck", asks: "Why do these calls keep failing or repeating, and what would work?" },
  every: { name: "Regular checkpoint", asks: "Does the executor's course still lead to what was asked?" },
  done: { name: "Checkpoint before finishing", asks: "Is every part of the request done and verified?" },
  custom: { name: "Custom checkpoint" },
};

/** What another model does because the executor can't. The sums list it beside the triggers. */
const ASSISTS: Record<string, string> = {
  web_search: "Web search for the executor",
  safeguards: "Call checked for auto mode",
  image: "Image described for the executor",
};

export const triggerName = (trigger: string): string =>
  TRIGGERS[trigger as keyof typeof TRIGGERS]?.name ?? ASSISTS[trigger] ?? trigger;

export const questionOf = ({ trigger, question }: ConsultationRecord): string =>
  [question, TRIGGERS[trigger]?.asks].filter(Boolean).join("\n");
