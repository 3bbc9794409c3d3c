import { useAction, useAdmin } from "../api/hooks.ts";
import { withQuery } from "../api/request.ts";
import { admin } from "../api/session.ts";
import type { PlanRevision, Review, Run, RunJournal } from "../api/types.ts";
import { Badge } from "../ui/badge.tsx";
import { money, spaced } from "../ui/format.ts";
import { Card, Facts, Loaded, Page, Problem } from "../ui/layout.tsx";
import { Moment } from "../ui/moment.tsx";
import { Json, Points, Prose } from "../ui/text.tsx";
import { HeldUp } from "./held-up.tsx";
import { Journal } from "./journal.tsx";
import { Overtaken } from "./overtaken.tsx";
import { PlanView } from "./plan.tsx";
import { RunStatus } from "./status.tsx";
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
      {Object.keys(run.metadata).length > 0 && (
        <div>
          <h3>Metadata</h3>
          <Json value={run.metadata} />
        </div>
      )}
      <Problem>{error}</Problem>
      {!ended && (
        <button type="button" className="button danger" disabled={busy} onClick={cancel}>
          Cancel the run
        </button>
      )}
    </Card>
  );
}

/** A plan that awaits approval is shown with its approval, and a question or a refusal in the journal. */
const PLAN_TITLES: Partial<Record<PlanRevision["status"], string>> = {
  in_force: "Plan",
  replaced: "An earlier plan, since replaced",
  denied: "A plan that was denied",
  expired: "A plan that was never approved",
};

const Plans = ({ plans }: Pick<Run, "plans">) =>
  plans.map(({ revision, status, plan, steps }) => {
    const title = PLAN_TITLES[status];
    return (
      title && (
        <Card
          key={revision}
          title={title}
          actions={(status === "denied" || status === "expired") && <Badge of={status} />}
        >
          <PlanView plan={plan} steps={steps} />
        </Card>
      )
    );
  });

function RunView({ run, entries }: RunJournal) {
  const ended = hasEnded({ entries });
  return (
    <div className="with-aside">
      <div className="stack wide">
        <Card title="Task">
          <Prose>{run.task}</Prose>
        </Card>
        <Overtaken runs={[run]} />
        <Wanted run={run} />
        <HeldUp run={run} />
        {ended && run.reason && (
          <Card title="Why it ended">
            <Prose>{run.reason}</Prose>
          </Card>
        )}
        {run.output && (
          <Card title="Outcome">
            <Prose>{run.output}</Prose>
          </Card>
        )}
        <Plans plans={run.plans} />
        <Card title="Journal">
          <Journal entries={entries} />
        </Card>
      </div>
      <div className="stack wide">
        <Details run={run} ended={ended} />
        {run.review && <ReviewCard review={run.review} />}
      </div>
    </div>
  );
}

export function RunPage({ id }: { id: string }) {
  const journal = useAdmin<RunJournal>(`runs/${id}/journal`, 1000, hasEnded);
  const status = <span role="status">{journal.data && <RunStatus run={journal.data.run} />}</span>;
  return (
    <Page title="Run" about={<span className="id">{id}</span>} actions={status}>
      <Loaded from={journal}>{(loaded) => <RunView {...loaded} />}</Loaded>
    </Page>
  );
}
