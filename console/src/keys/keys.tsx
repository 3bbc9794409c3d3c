import { useState } from "react";
import { useAction, useAdmin } from "../api/hooks.ts";
import { withQuery } from "../api/request.ts";
import { admin } from "../api/session.ts";
import type { Key, List } from "../api/types.ts";
import { Badge } from "../ui/badge.tsx";
import { CopyButton } from "../ui/form.tsx";
import { dotted, money, plural } from "../ui/format.ts";
import { Card, Empty, Loaded, Page, Problem, Warning } from "../ui/layout.tsx";
import { Moment } from "../ui/moment.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { WrappingName } from "../ui/text.tsx";
import { KeyForm, type SavedKey } from "./key-form.tsx";

const PERIODS = { total: "", daily: " today", monthly: " this month" };

function spendOf({ budget_usd, budget_period, spent_usd, reserved_usd }: Key) {
  return (
    <div className="stack tight small">
      {money(spent_usd)}
      {budget_usd == null ? " in all" : ` of ${money(budget_usd)}${PERIODS[budget_period]}`}
      {budget_usd != null && <progress aria-label="Budget spent" value={spent_usd} max={budget_usd} />}
      {reserved_usd > 0 && <span className="muted">and {money(reserved_usd)} reserved</span>}
    </div>
  );
}

function Actions({ of: { id, label, revoked_at }, onEdit }: { of: Key; onEdit: () => void }) {
  const { act, busy, error } = useAction();
  if (revoked_at) return <Badge of="revoked" />;
  const revoke = () =>
    confirm(`Revoke the key ${label}? Its clients are refused at once.`) &&
    act(() => admin(`keys/${id}`, { method: "DELETE" }));
  return (
    <div className="row tight actions">
      <button type="button" id={`edit-${id}`} className="button" aria-label={`Edit ${label}`} onClick={onEdit}>
        Edit
      </button>
      <button type="button" className="button danger" aria-label={`Revoke ${label}`} disabled={busy} onClick={revoke}>
        Revoke
      </button>
      <Problem>{error}</Problem>
    </div>
  );
}

const COLUMNS: readonly Column<Key>[] = [
  {
    name: "Name",
    cell: ({ id, label, created_at }) => (
      <>
        <a href={withQuery("#/turns", { key: id })}>
          <WrappingName>{label}</WrappingName>
        </a>
        <div className="muted small">
          <Moment at={created_at} />
        </div>
      </>
    ),
  },
  {
    name: "May use",
    minor: true,
    cell: ({ models, rpm, approver }) => (
      <span className="breakable">
        {dotted(
          approver ? "Approvals only" : models ? models.join(", ") || "Nothing" : "Everything",
          rpm && `${plural(rpm, "request")} a minute`,
        )}
      </span>
    ),
  },
  { name: "Spend", cell: spendOf },
];

const focusButton = (element: HTMLElement | null) => element?.querySelector("button")?.focus();

const Secret = ({ name, secret }: { name: string; secret: string }) => (
  <div className="urgent" role="status" ref={focusButton}>
    <Card
      title={`The key for ${name}`}
      about="Copy it now. It isn't stored, so it can't be shown again."
      actions={<CopyButton text={secret} />}
    >
      <pre>{secret}</pre>
    </Card>
  </div>
);

export function Keys() {
  const keys = useAdmin<List<Key>>("keys", 15_000);
  const [made, setMade] = useState<SavedKey>();
  const [warnings, setWarnings] = useState<SavedKey["warnings"]>();
  const [editing, setEditing] = useState<Key>();
  function stopEditing() {
    document.getElementById(`edit-${editing?.id}`)?.focus();
    setEditing(undefined);
  }
  function onSaved(saved: SavedKey) {
    if (saved.key) setMade(saved);
    setWarnings(saved.warnings);
    stopEditing();
  }
  const actions = {
    name: "Access",
    numeric: true,
    cell: (key: Key) => <Actions of={key} onEdit={() => setEditing(key)} />,
  };
  return (
    <Page title="Keys" about="What clients send to the gateway. Providers' keys never leave it.">
      {made?.key && <Secret key={made.key} name={made.name} secret={made.key} />}
      <Warning>{warnings?.join(" ")}</Warning>
      <Loaded from={keys}>
        {({ data }) => (
          <div className="with-aside">
            {data.length ? (
              <Table rows={data} columns={[...COLUMNS, actions]} keyOf={({ id }) => id} />
            ) : (
              <Empty icon="key" title="No keys yet">
                <p>Without keys, the gateway answers only its own machine. Make one for each person or program.</p>
              </Empty>
            )}
            <KeyForm
              key={editing?.id ?? made?.key}
              editing={editing}
              isFirst={!data.length}
              onSaved={onSaved}
              onCancel={stopEditing}
            />
          </div>
        )}
      </Loaded>
    </Page>
  );
}
