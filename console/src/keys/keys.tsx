import { useState } from "react";
import { useAction, useAdmin } from "../api/hooks.ts";
import { withQuery } from "../api/request.ts";
import { admin } from "../api/session.ts";
import type { Key, List } from "../api/types.ts";
import { Badge } from "../ui/badge.tsx";
import { CopyButton } from "../ui/form.tsx";
import { count, dotted, money } from "../ui/format.ts";
import { Card, Empty, Loaded, Page, Problem } from "../ui/layout.tsx";
import { Moment } from "../ui/moment.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { type Made, NewKey } from "./new-key.tsx";

const PERIODS = { total: "", daily: " today", monthly: " this month" };

function budgetOf({ budget_usd, budget_period, spent_usd }: Key) {
  if (budget_usd == null) return <span className="muted">None</span>;
  return (
    <div className="stack tight small">
      {`${money(spent_usd)} of ${money(budget_usd)}${PERIODS[budget_period]}`}
      <progress aria-label="Budget spent" value={spent_usd ?? 0} max={budget_usd} />
    </div>
  );
}

function Standing({ id, name, revoked_at }: Key) {
  const { act, busy, error } = useAction();
  if (revoked_at) return <Badge of="revoked" />;
  const revoke = () =>
    confirm(`Revoke the key ${name}? Its clients are refused at once.`) &&
    act(() => admin(`keys/${id}`, { method: "DELETE" }));
  return (
    <>
      <button type="button" className="button danger" aria-label={`Revoke ${name}`} disabled={busy} onClick={revoke}>
        Revoke
      </button>
      <Problem>{error}</Problem>
    </>
  );
}

const COLUMNS: readonly Column<Key>[] = [
  {
    name: "Name",
    cell: ({ id, name, created_at }) => (
      <>
        <a href={withQuery("#/turns", { key: id })}>{name}</a>
        <div className="muted small">
          <Moment at={created_at} />
        </div>
      </>
    ),
  },
  {
    name: "May use",
    minor: true,
    cell: ({ models, rpm }) =>
      dotted(models ? models.join(", ") || "Nothing" : "Everything", rpm && `${count(rpm)} requests a minute`),
  },
  { name: "Budget", cell: budgetOf },
  { name: "Access", numeric: true, cell: (key) => <Standing {...key} /> },
];

const focusButton = (element: HTMLElement | null) => element?.querySelector("button")?.focus();

export function Keys() {
  const keys = useAdmin<List<Key>>("keys", 15_000);
  const [made, setMade] = useState<Made>();
  return (
    <Page title="Keys" about="What clients send to the gateway. Providers' keys never leave it.">
      {made && (
        <div key={made.key} className="urgent" role="status" ref={focusButton}>
          <Card
            title={`The key for ${made.name}`}
            about="Copy it now. It isn't stored, so it can't be shown again."
            actions={<CopyButton text={made.key} />}
          >
            <pre>{made.key}</pre>
          </Card>
        </div>
      )}
      <Loaded from={keys}>
        {({ data }) => (
          <div className="with-aside">
            {data.length ? (
              <Table rows={data} columns={COLUMNS} keyOf={({ id }) => id} />
            ) : (
              <Empty icon="key" title="No keys yet">
                <p>Without keys, the gateway answers only its own machine. Make one for each person or program.</p>
              </Empty>
            )}
            <NewKey key={made?.key} isFirst={!data.length} onMade={setMade} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}
