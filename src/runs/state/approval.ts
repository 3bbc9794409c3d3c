import { describeActor } from "../actor.ts";
import type { ApprovalDecision, ApprovalRequest } from "./facts.ts";

export type Approval = ApprovalRequest &
  Omit<ApprovalDecision, "status"> & {
    readonly id: string;
    readonly status: "pending" | ApprovalDecision["status"];
    readonly decided_at?: string;
    /** A call has been made on the strength of it. */
    readonly used?: true;
  };

/** One that is past its time has expired, even if no worker has written that down yet. */
export const statusNow = ({ status, expires_at }: Approval): Approval["status"] =>
  status === "pending" && Date.parse(expires_at) <= Date.now() ? "expired" : status;

/** What has become of an approval, for a person who comes to it late. */
export function describeApproval(approval: Approval): string {
  const { kind, tool, decided_by, edited_arguments, used } = approval;
  const subject = kind === "plan" ? "The plan" : `The call to ${tool}`;
  const status = statusNow(approval);
  if (status === "pending") return `${subject} is waiting for a decision.`;
  if (status === "expired") return `${subject} can no longer be decided: its approval has expired.`;
  const who = decided_by ? ` ${describeActor(decided_by)}` : "";
  const edits = edited_arguments ? ", with edited arguments" : "";
  const ran = kind === "plan" ? ", and calls ran under it" : ", and it ran";
  return `${subject} was already ${status}${who}${edits}${used ? ran : ""}.`;
}
