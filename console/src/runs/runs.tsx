import { use } from "react";
import { useAdmin } from "../api/hooks.ts";
import type { Setup } from "../api/types.ts";
import { Empty, Page } from "../ui/layout.tsx";
import { Overtaken } from "./overtaken.tsx";
import { RunList, TaskLink } from "./run-list.tsx";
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
  const agents = useAdmin<Setup>("setup").data?.agents ?? [];
  return (
    <Page title="Runs" about="An agent plans, you approve what is risky, and a model reviews the outcome.">
      <div className={agents.length ? "with-aside" : undefined}>
        <div className="stack wide">
          <Overtaken runs={use(Waiting)} />
          <RunList above={<Inbox />} none={<NoRuns hasAgents={agents.length > 0} />} />
        </div>
        {agents.length > 0 && <StartRun agents={agents} />}
      </div>
    </Page>
  );
}
