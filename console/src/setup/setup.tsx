import { useAdmin } from "../api/hooks.ts";
import { withQuery } from "../api/request.ts";
import type { Setup } from "../api/types.ts";
import { dotted, money, percent, plural, spaced } from "../ui/format.ts";
import { Card, Empty, Facts, Loaded, Page } from "../ui/layout.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { useReload } from "./reload.tsx";

const EXAMPLE = `routes:
  coder:
    executor: anthropic/claude-haiku-4-5
    advisors:
      - model: anthropic/claude-opus-4-5`;

const PROVIDER_COLUMNS: readonly Column<Setup["providers"][number]>[] = [
  { name: "Name", cell: ({ name }) => name },
  { name: "Dialect", cell: ({ dialect, native_advisor }) => dotted(dialect, native_advisor && "own advisor tool") },
  { name: "Address", minor: true, cell: ({ name, origin }) => origin ?? (name === "demo" ? "Built-in scripts" : "–") },
];

const AGENT_COLUMNS: readonly Column<Setup["agents"][number]>[] = [
  { name: "Name", cell: ({ name }) => name },
  { name: "Executor", cell: ({ model }) => model },
  { name: "Planner", minor: true, cell: ({ planner }) => planner },
  { name: "Mode", minor: true, cell: ({ mode }) => spaced(mode) },
  { name: "Tools from", minor: true, cell: ({ mcp_servers }) => mcp_servers.join(", ") || "–" },
  { name: "Asks from", cell: ({ approve_from }) => `${approve_from} risk` },
];

const limitsOf = ({ consultations, usd }: { consultations?: number; usd?: number } = {}) =>
  dotted(consultations !== undefined && plural(consultations, "consultation"), usd !== undefined && money(usd));

const tryLink = (route: string) => <a href={withQuery("#/playground", { route })}>Try it</a>;

function SplitCard({ name, split = {} }: Setup["routes"][number]) {
  const whole = Object.values(split).reduce((sum, share) => sum + share, 0);
  const arms = Object.entries(split).map(([arm, share]) => (
    <div key={arm}>{`${percent(share / whole)} to ${arm}`}</div>
  ));
  return (
    <Card title={name} actions={tryLink(name)}>
      <Facts of={{ Split: arms, Results: <a href={withQuery("#/", { route: name })}>Compare the arms</a> }} />
    </Card>
  );
}

function RouteCard(route: Setup["routes"][number]) {
  const { name, executor, fallbacks, advisors, checkpoints, handover, subagents, judge, budget } = route;
  const { before_tools, stuck, every, done } = checkpoints ?? {};
  const advising = advisors.map((each) => (
    <div key={each.name ?? ""} className="legend advisor">
      {dotted(
        each.name,
        each.model,
        each.fallbacks.length && `falls back on ${each.fallbacks.join(", ")}`,
        each.max_uses && `at most ${plural(each.max_uses, "use")}`,
      )}
    </div>
  ));
  return (
    <Card title={name} actions={tryLink(name)}>
      <Facts
        of={{
          Executor: <div className="legend executor">{executor}</div>,
          Fallbacks: fallbacks.join(", "),
          Advisors: advisors.length ? advising : "None",
          Checkpoints: dotted(
            before_tools?.length && `before ${before_tools.join(", ")}`,
            stuck && "when stuck",
            every && `every ${plural(every, "round")}`,
            done && "before finishing",
          ),
          Handover: dotted(handover?.plan_first && "plans first", handover?.take_over && "takes over"),
          Subagents: subagents,
          Judge: judge,
          Budget: limitsOf(budget),
          "Per task": limitsOf(budget?.per_task),
        }}
      />
    </Card>
  );
}

export function SetupPage() {
  const reload = useReload();
  return (
    <Page
      title="Routes and providers"
      about="What is in force. To change it, edit the config file and reload."
      actions={reload.button}
    >
      {reload.outcome}
      <Loaded from={useAdmin<Setup>("setup", 15_000)}>
        {({ routes, providers, agents }) => (
          <>
            {routes.length ? (
              <div className="columns">
                {routes.map((route) =>
                  route.split ? <SplitCard key={route.name} {...route} /> : <RouteCard key={route.name} {...route} />,
                )}
              </div>
            ) : (
              <Empty icon="routes" title="No routes yet">
                <p>
                  A route gives an executor and its advisors one model name. Run <code>conferee init</code>, or add one
                  to conferee.yaml:
                </p>
                <pre>{EXAMPLE}</pre>
              </Empty>
            )}
            <h2>Providers</h2>
            <Table rows={providers} columns={PROVIDER_COLUMNS} keyOf={({ name }) => name} />
            {agents.length > 0 && (
              <>
                <h2>Agents</h2>
                <Table rows={agents} columns={AGENT_COLUMNS} keyOf={({ name }) => name} />
              </>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
