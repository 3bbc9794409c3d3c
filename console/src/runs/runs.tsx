import { use } from "react";
import { useAdmin } from "../api/hooks.ts";
import type { List, Run, Setup } from "../api/types.ts";
import { Badge } from "../ui/badge.tsx";
import { money } from "../ui/format.ts";
import { Empty, Loaded, Page } from "../ui/layout.tsx";
import { Moment } from "../ui/moment.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Prose } from "../ui/text.tsx";
import { StartRun } from "./start-run.tsx";
import { Waiting } from "./waiting.ts";
import { Wanted } from "./wanted.tsx";

const EXAMPLE = `mcp_servers:
  files: { command: node, args: [files-server.js] }
agents:
  tidy:
    model: anthropic/claude-haiku-4-5
    planner: anthropic/claude-sonnet-4-5
    mcp_servers: [files]`;

const TaskLink = ({ run, className }: { run: Run; className?: string }) => (
  <a className={className} href={`#/runs/${run.id}`}>
    <Prose>{run.task.length > 140 ? `${run.task.slice(0, 140)}…` : run.task}</Prose>
  </a>
);

const COLUMNS: readonly Column<Run>[] = [
  { name: "Task", cell: (run) => <TaskLink run={run} className="whole-row" /> },
  { name: "Agent", minor: true, cell: (run) => run.agent },
  { name: "Status", cell: (run) => <Badge of={run.status} /> },
  { name: "Started", numeric: true, minor: true, cell: (run) => <Moment at={run.created_at} /> },
  { name: "Cost", numeric: true, minor: true, cell: (run) => money(run.cost_usd, run.cost_complete) },
];

function Inbox() {
  const waiting = use(Waiting);
  if (waiting?.length === 0) return <p className="notice good">Nothing is waiting for you.</p>;
  return waiting?.map((run, position) => (
    <Wanted key={run.id} run={run} position={position}>
      <div className="origin">
        <span className="muted small">Task for {run.agent}</span>
        <TaskLink run={run} />
      </div>
    </Wanted>
  ));
}

const NoRuns = ({ hasAgents }: { hasAgents: boolean }) => (
  <Empty icon="runs" title="No runs yet">
    {hasAgents ? (
      <p>Give an agent a task. Its plan, and anything that needs your approval, will appear here.</p>
    ) : (
      <>
        <p>A run needs an agent. Add one, and the MCP servers that hold its tools, to conferee.yaml:</p>
        <pre>{EXAMPLE}</pre>
      </>
    )}
  </Empty>
);

export function Runs() {
  const runs = useAdmin<List<Run>>("runs?limit=50", 3000);
  const agents = useAdmin<Setup>("setup").data?.agents ?? [];
  return (
    <Page title="Runs" about="An agent plans, you approve what is risky, and a model reviews the outcome.">
      <div className={agents.length ? "with-aside" : undefined}>
        <div className="stack wide">
          <Loaded from={runs}>
            {({ data }) =>
              data.length ? (
                <>
                  <Inbox />
                  <Table rows={data} columns={COLUMNS} keyOf={({ id }) => id} />
                </>
              ) : (
                <NoRuns hasAgents={agents.length > 0} />
              )
            }
          </Loaded>
        </div>
        {agents.length > 0 && <StartRun agents={agents} />}
      </div>
    </Page>
  );
}
