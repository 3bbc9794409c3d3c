// What the webhook is told. It goes to chat and pagers, so nothing that a person, a model or a tool wrote is in it.
import type { JsonObject } from "../../core/json.ts";
import type { OutgoingEvent } from "../../webhooks/send.ts";
import { idWithin } from "../ids.ts";
import type { Approval } from "../state/approval.ts";
import type { RunState } from "../state/state.ts";

/** The event for where the run stands now, if that is worth one. */
export function webhookEventOf(run: RunState): OutgoingEvent | undefined {
  const { agent, metadata = {} } = run.start;
  const event = (id: string, type: string, says: string, details: JsonObject): OutgoingEvent => ({
    id,
    type,
    text: `The agent ${agent} ${says}. See: conferee runs show ${run.id}`,
    data: { run: run.id, agent, metadata, ...details },
  });
  const { status } = run;
  switch (status) {
    case "needs_approval": {
      const { id, kind, tool, risk, expires_at } = run.pending as Approval;
      const approval = { id, kind, tool, risk, expires_at };
      return event(id, "approval.requested", `is waiting for an approval (${kind}, ${risk} risk)`, { approval });
    }
    case "needs_input":
      return event(String(run.questionId), "question.asked", "has a question", { question_id: run.questionId });
    case "paused":
      // One event for an outage, however many tries it takes.
      if (run.pausesInARow > 1) return undefined;
      return event(idWithin(run.id, "evt", run.seq), "run.paused", "has had to pause a run", {
        retry_at: run.pause?.retry_at,
      });
    case "completed":
    case "rejected":
    case "cancelled":
    case "failed": {
      const task_success = run.review?.task_success;
      const outcome = task_success === false ? `${status}, but reviewed as unsuccessful` : status;
      return event(run.id, "run.ended", `has ended a run (${outcome})`, { status, task_success });
    }
    case "planning":
    case "running":
    case "needs_results":
      return undefined;
  }
}
