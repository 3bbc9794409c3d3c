import { useAction, useAdmin } from "../api/hooks.ts";
import { withQuery } from "../api/request.ts";
import { admin } from "../api/session.ts";
import type { Review, Run, RunJournal } from "../api/types.ts";
import { Badge } from "../ui/badge.tsx";
import { money, spaced } from "../ui/format.ts";
import { Card, Facts, Loaded, Page, Problem } from "../ui/layout.tsx";
import { Moment } from "../ui/moment.tsx";
import { Points, Prose } from "../ui/text.tsx";
import { Journal } from "./journal.tsx";
import { PlanView } from "./plan.tsx";
import { Wanted } from "./wanted.tsx";

const hasEnded = ({ entries }: Pick<RunJournal, "entries">) => entries.some(({ type }) => type === "ended");

const ReviewCard = ({ review }: { review: Review }) => (
  <Card title="Review" about="A model's opinion of the run.">
    <Problem>{review.error}</Problem>
    <Facts
      of={{
        Verdict: review.task_success !== undefined && <Badge of={review.task_success ? "succeeded" : "unsuccessful"} />,
        Quality: review.quality_score !== undefined && `${review.quality_score} of 10`,
        Steps: `${review.actual_steps} taken, ${review.planned_steps} planned`,
      }}
    />
    <Points title="Departures from the plan" items={review.deviations} />
    <Points title="Surprises" items={review.unexpected_issues} />
    <Points title="Lessons" items={review.lessons_learned} />
  </Card>
);

function Details({ run, ended }: { run: Run; ended: boolean }) {
  const { act, busy, error } = useAction();
  const cancel = () =>
    confirm("Cancel this run? What it has done so far stays done.") &&
    act(() => admin(`runs/${run.id}/cancel`, { body: {} }));
  return (
    <Card title="Details">
      <Facts
        of={{
          Agent: run.agent,
          Mode: spaced(run.mode),
          Started: <Moment at={run.created_at} />,
          Cost: money(run.cost_usd, run.cost_complete),
          Ledger: <a href={withQuery("#/turns", { conversation: run.id })}>This run's turns</a>,
        }}
      />
      <Problem>{error}</Problem>
      {!ended && (
        <button type="button" className="button danger" disabled={busy} onClick={cancel}>
          Cancel the run
        </button>
      )}
    </Card>
  );
}

function RunView({ run, entries, steps }: RunJournal) {
  const planIsAsked = run.approvals.some(({ kind, status }) => kind === "plan" && status === "pending");
  const outcome = run.reason ?? run.output;
  return (
    <div className="with-aside">
      <div className="stack wide">
        <Card title="Task">
          <Prose>{run.task}</Prose>
        </Card>
        <Wanted run={run} />
        {outcome && (
          <Card title="Outcome">
            <Prose>{outcome}</Prose>
          </Card>
        )}
        {run.plan?.recommendation === "proceed" && !planIsAsked && (
          <Card title="Plan">
            <PlanView plan={run.plan} steps={steps} />
          </Card>
        )}
        <Card title="Journal">
          <Journal entries={entries} />
        </Card>
      </div>
      <div className="stack wide">
        <Details run={run} ended={hasEnded({ entries })} />
        {run.review && <ReviewCard review={run.review} />}
      </div>
    </div>
  );
}

export function RunPage({ id }: { id: string }) {
  const journal = useAdmin<RunJournal>(`runs/${id}/journal`, 1000, hasEnded);
  const status = <span role="status">{journal.data && <Badge of={journal.data.run.status} />}</span>;
  return (
    <Page title="Run" about={<span className="id">{id}</span>} actions={status}>
      <Loaded from={journal}>{(loaded) => <RunView {...loaded} />}</Loaded>
    </Page>
  );
}
