// The Overview's tables. Each is left out while it has nothing to say.
import type { ReactNode } from "react";
import { useAdmin } from "../api/hooks.ts";
import { type Query, withQuery } from "../api/request.ts";
import type { ArmFigures, Figures, Summary, TriggerFigures, UsageRow } from "../api/types.ts";
import { useAddress } from "../shell/address.ts";
import { triggerName } from "../turns/triggers.ts";
import { count, money, percent } from "../ui/format.ts";
import { Loaded } from "../ui/layout.tsx";
import type { Column } from "../ui/table.tsx";
import { WrappingName } from "../ui/text.tsx";
import { FigureTable, spendOf, UsageTable } from "./usage-table.tsx";

export const REFRESH_MS = 15_000;

type BreakdownProps<Sums> = {
  title: string;
  about?: ReactNode;
  query: Query;
  shows?: (row: UsageRow<Sums>) => unknown;
  none?: ReactNode;
  children: (rows: readonly UsageRow<Sums>[]) => ReactNode;
};

function Breakdown<Sums = Figures>({ title, about, query, shows = () => true, none, children }: BreakdownProps<Sums>) {
  const summary = useAdmin<Summary<Sums>>(withQuery("usage", query), REFRESH_MS);
  if (!summary.error && !summary.data?.data.some(shows)) return summary.data && none;
  return (
    <section className="stack tight" aria-label={title}>
      <h2>{title}</h2>
      {about && <p className="muted small">{about}</p>}
      <Loaded from={summary}>{({ data }) => children(data)}</Loaded>
    </section>
  );
}

const TRIGGER_FIGURES: readonly Column<TriggerFigures>[] = [
  { name: "Asked", cell: (row) => count(row.consultations) },
  { name: "Approved", minor: true, cell: (row) => (row.approved || row.revised ? count(row.approved) : "–") },
  { name: "Sent back", cell: (row) => (row.approved || row.revised ? count(row.revised) : "–") },
  { name: "Failed", cell: (row) => count(row.failed_consultations) },
  { name: "Not sent", minor: true, cell: (row) => count(row.refused_consultations) },
  { name: "Spend", cell: (row) => money(row.cost_usd, !row.calls_with_incomplete_cost) },
];

const PROVIDER_FIGURES: readonly Column<Figures>[] = [
  { name: "Failed attempts", cell: (row) => count(row.failed_attempts) },
  { name: "Turns lost to a fallback", cell: (row) => count(row.fallback_turns) },
  { name: "Failed turns", cell: (row) => count(row.failed_turns) },
  { name: "Failed consultations", minor: true, cell: (row) => count(row.failed_consultations) },
];

const perConversation = (row: ArmFigures) =>
  row.cost_per_conversation_usd === null ? "–" : money(row.cost_per_conversation_usd, !row.turns_with_incomplete_cost);

const ARM_FIGURES: readonly Column<ArmFigures>[] = [
  { name: "Conversations", minor: true, cell: (row) => count(row.conversations) },
  { name: "Turns", cell: (row) => count(row.turns) },
  { name: "Failed turns", minor: true, cell: (row) => percent(row.turns ? row.failed_turns / row.turns : null) },
  { name: "Consult rate", minor: true, cell: (row) => percent(row.consult_rate) },
  { name: "Spend", cell: spendOf },
  { name: "Per conversation", cell: perConversation },
];

const armName = ({ split, arm = "" }: UsageRow) => (
  <>
    <WrappingName>{arm}</WrappingName>
    <div className="muted small">of {split}</div>
  </>
);

export const Arms = ({ filter, none }: { filter: Query; none?: ReactNode }) => (
  <Breakdown<ArmFigures>
    title="Splits"
    none={none}
    about="What each arm costs. This says nothing about the quality of its work."
    query={{ ...filter, by: "arm" }}
  >
    {(rows) => <FigureTable rows={rows} name="Arm" label={armName} figures={ARM_FIGURES} />}
  </Breakdown>
);

export function Breakdowns({ filter }: { filter: Query }) {
  const { hrefWith, hrefTo } = useAddress();
  const routeLink = ({ group }: UsageRow) => <a href={hrefWith({ route: group })}>{group || "No route"}</a>;
  const keyLink = ({ group, key_name }: UsageRow) => (
    <a href={hrefWith({ key: group })}>
      <WrappingName>{key_name ?? (group || "No key")}</WrappingName>
    </a>
  );
  const turns = (more: Query) => hrefTo("turns", { since: filter.since, ...more });
  const aboutFailures = (
    <>
      Retries and fallbacks hide most of these from clients. See the turns{" "}
      <a href={turns({ fallback: "true" })}>that a fallback answered</a>, or{" "}
      <a href={turns({ status: "error" })}>that failed</a>.
    </>
  );
  return (
    <>
      <Breakdown
        title="Failures by provider"
        about={aboutFailures}
        query={{ ...filter, by: "provider" }}
        shows={(row) => row.failed_attempts || row.fallback_turns}
      >
        {(rows) => <FigureTable rows={rows} name="Provider" label={({ group }) => group} figures={PROVIDER_FIGURES} />}
      </Breakdown>
      <Breakdown<TriggerFigures>
        title="Advice by trigger"
        about="A checkpoint that costs much and rarely sends work back may not be worth it."
        query={{ ...filter, by: "trigger" }}
      >
        {(rows) => (
          <FigureTable rows={rows} name="Trigger" label={({ group }) => triggerName(group)} figures={TRIGGER_FIGURES} />
        )}
      </Breakdown>
      <Arms filter={filter} />
      <Breakdown title="Routes" query={{ ...filter, by: "route" }}>
        {(rows) => <UsageTable rows={rows} name="Route" label={routeLink} />}
      </Breakdown>
      <Breakdown title="Keys" query={{ ...filter, by: "key" }} shows={({ group }) => group}>
        {(rows) => <UsageTable rows={rows.toSorted((a, b) => b.cost_usd - a.cost_usd)} name="Key" label={keyLink} />}
      </Breakdown>
    </>
  );
}
