import type { OutgoingEvent } from "../webhooks/send.ts";
import type { Approval, RunState } from "./state.ts";

/** Says that an approval is waiting. The task and the arguments stay out of it, since it goes to chat and pagers. */
export function approvalEvent(run: RunState, { id, kind, tool, risk, expires_at }: Approval): OutgoingEvent {
  return {
    id,
    type: "approval.requested",
    text: `The agent ${run.start.agent} is waiting for an approval (${kind}, ${risk} risk). See: conferee runs show ${run.id}`,
    data: { run: run.id, agent: run.start.agent, approval: { id, kind, tool, risk, expires_at } },
  };
}
