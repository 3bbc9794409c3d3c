// When something that this page was asking for is settled elsewhere, its card goes. A notice stays in its place.
import { useEffect, useState } from "react";
import { useAdmin } from "../api/hooks.ts";
import type { ApprovalDetails, Run } from "../api/types.ts";
import { Prose } from "../ui/text.tsx";

/** The ids of the approvals and questions that this window has settled, or is settling. */
const settledHere = new Set<string>();

/** Sends this window's decision or answer. If that is refused, whatever settles the matter came from elsewhere. */
export async function settleHere(id: string, send: () => Promise<unknown>): Promise<void> {
  settledHere.add(id);
  try {
    await send();
  } catch (error) {
    settledHere.delete(id);
    throw error;
  }
}

type Request = { readonly id: string; readonly run: string; readonly questions?: readonly string[] };

function requestsOf({ id: run, pending_approval, question_id, questions }: Run): Request[] {
  if (pending_approval) return [{ id: pending_approval.id, run }];
  return question_id ? [{ id: question_id, run, questions }] : [];
}

function WhatBecameOf({ approval }: { approval: string }) {
  const { data } = useAdmin<ApprovalDetails>(`approvals/${approval}`, 2000);
  return <Prose>{data?.summary ?? "An approval was settled elsewhere."}</Prose>;
}

export function Overtaken({ runs }: { runs?: readonly Run[] }) {
  const [shown, setShown] = useState<readonly Request[]>([]);
  const open = runs?.flatMap(requestsOf) ?? [];
  const isIn = (requests: readonly Request[], id: string) => requests.some((each) => each.id === id);
  const fresh = open.filter(({ id }) => !isIn(shown, id));
  useEffect(() => {
    if (fresh.length) setShown([...shown, ...fresh]);
  });
  return shown
    .filter(({ id }) => runs && !isIn(open, id) && !settledHere.has(id))
    .map(({ id, run, questions }) => (
      <div key={id} className="notice warn" role="status">
        <span>
          {questions ? (
            <Prose>{`“${questions.join(" ")}” is no longer open: it was answered elsewhere, or the run has ended.`}</Prose>
          ) : (
            <WhatBecameOf approval={id} />
          )}{" "}
          Nothing from this window was used. <a href={`#/runs/${run}`}>See the run</a>
        </span>
        <button type="button" className="button" onClick={() => setShown(shown.filter((each) => each.id !== id))}>
          Dismiss
        </button>
      </div>
    ));
}
