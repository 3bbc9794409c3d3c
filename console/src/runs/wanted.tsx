import type { ReactNode } from "react";
import { admin } from "../api/session.ts";
import type { Approval, Run } from "../api/types.ts";
import { Badge } from "../ui/badge.tsx";
import { ActionForm, Field } from "../ui/form.tsx";
import { Card } from "../ui/layout.tsx";
import { Moment } from "../ui/moment.tsx";
import { Exact, Points } from "../ui/text.tsx";
import { Decision } from "./decision.tsx";
import { settleHere } from "./overtaken.tsx";
import { PlanView } from "./plan.tsx";

const WORDING: Record<Approval["kind"], { title: string; effect: string }> = {
  plan: {
    title: "Approve this plan?",
    effect: "Steps that show their arguments will run without asking again. Denying cancels the run.",
  },
  call: { title: "Approve this call?", effect: "It runs once, with exactly these arguments." },
  outcome_unknown: {
    title: "Run this call again?",
    effect: "It gave no result, and may already have had its effect. Check before you approve.",
  },
};

function Questions({ run, question_id }: { run: Run; question_id: string }) {
  const answer = (text?: string) =>
    settleHere(question_id, () => admin(`runs/${run.id}/input`, { body: { text, question_id } }));
  return (
    <ActionForm button="Answer" action={({ text }) => answer(text)}>
      <Points title="Questions" items={run.questions} />
      <Field label="Your answer">
        <textarea name="text" rows={3} required />
      </Field>
    </ActionForm>
  );
}

type Props = { run: Run; position?: number; children?: ReactNode };

/** What a run wants from a person; nothing if it isn't waiting. `children` say which run it is. */
export function Wanted({ run, position = 0, children }: Props) {
  const approval = run.pending_approval;
  if (!approval)
    return (
      run.question_id && (
        <div className="urgent">
          <Card title="The agent needs an answer">
            {children}
            <Questions key={run.question_id} run={run} question_id={run.question_id} />
          </Card>
        </div>
      )
    );
  const { id, kind, risk, tool, differences, expires_at } = approval;
  const { title, effect } = WORDING[kind];
  return (
    <div className="urgent">
      <Card
        title={title}
        about={
          <>
            {effect} Expires <Moment at={expires_at} />.
          </>
        }
        actions={<Badge of={risk} suffix="risk" />}
      >
        {children}
        {kind === "plan" && run.plan && <PlanView plan={run.plan} />}
        <Points title="Why you are asked" items={differences} />
        {tool && (
          <p>
            Call <Exact>{tool}</Exact> with:
          </p>
        )}
        <Decision key={id} approval={approval} position={position} />
      </Card>
    </div>
  );
}
