import type { ReactNode } from "react";
import { useAdmin } from "../api/hooks.ts";
import { withQuery } from "../api/request.ts";
import type { List, Run } from "../api/types.ts";
import { go, useAddress } from "../shell/address.ts";
import { Form, Select } from "../ui/form.tsx";
import { money } from "../ui/format.ts";
import { Empty, Loaded } from "../ui/layout.tsx";
import { Moment } from "../ui/moment.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Prose } from "../ui/text.tsx";
import { RunStatus } from "./status.tsx";

const PAGE = 50;

const STATUSES = Object.entries({
  "": "Any status",
  unfinished: "Unfinished",
  paused: "Paused",
  completed: "Completed",
  failed: "Failed",
  cancelled: "Cancelled",
  rejected: "Rejected",
});

export const TaskLink = ({ run, className }: { run: Run; className?: string }) => (
  <a className={className} href={`#/runs/${run.id}`}>
    <Prose>{run.task.length > 140 ? `${run.task.slice(0, 140)}…` : run.task}</Prose>
  </a>
);

const COLUMNS: readonly Column<Run>[] = [
  { name: "Task", cell: (run) => <TaskLink run={run} className="whole-row" /> },
  { name: "Agent", minor: true, cell: (run) => run.agent },
  { name: "Status", cell: (run) => <RunStatus run={run} /> },
  { name: "Started", numeric: true, minor: true, cell: (run) => <Moment at={run.created_at} /> },
  { name: "Cost", numeric: true, minor: true, cell: (run) => money(run.cost_usd, run.cost_complete) },
];

function Filters() {
  const { query, hrefWith } = useAddress();
  const filter = (changed: typeof query) => go(hrefWith({ ...changed, before: undefined }));
  return (
    <div className="row">
      <Form onSubmit={({ search }) => filter({ search: search || undefined })}>
        <input
          key={query.search}
          type="search"
          name="search"
          aria-label="Search runs"
          placeholder="Search runs"
          maxLength={200}
          defaultValue={query.search}
        />
      </Form>
      <Select
        label="Status"
        value={query.status}
        options={STATUSES}
        onChange={(status) => filter({ status: status || undefined })}
      />
    </div>
  );
}

/** Runs, newest first, a page at a time. `above` is shown once there are any, and `none` until then. */
export function RunList({ above, none }: { above: ReactNode; none: ReactNode }) {
  const { query, hrefWith } = useAddress();
  const { status, search, before } = query;
  const path = withQuery("runs", { status, search, before, limit: PAGE + 1 });
  // A search may read every run, so it is not repeated.
  const runs = useAdmin<List<Run>>(path, search ? undefined : 3000);
  if (runs.data?.data.length === 0 && !status && !search && !before) return none;
  return (
    <>
      {above}
      <Filters />
      <Loaded from={runs}>
        {({ data }) => (
          <>
            {data.length ? (
              <Table rows={data.slice(0, PAGE)} columns={COLUMNS} keyOf={({ id }) => id} />
            ) : (
              <Empty icon="runs" title="No runs match">
                <a href="#/runs">Clear the filters</a>
              </Empty>
            )}
            <div className="row">
              {before && (
                <a className="button" href={hrefWith({ before: undefined })}>
                  Newest
                </a>
              )}
              {data.length > PAGE && (
                <a className="button" href={hrefWith({ before: data[PAGE - 1]?.id })} onClick={() => scrollTo(0, 0)}>
                  Older
                </a>
              )}
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}
