import { useAdmin } from "../api/hooks.ts";
import { withQuery } from "../api/request.ts";
import type { List, TurnRecord } from "../api/types.ts";
import { go, useAddress } from "../shell/address.ts";
import { Badge } from "../ui/badge.tsx";
import { Select } from "../ui/form.tsx";
import { duration, money, plural } from "../ui/format.ts";
import { Empty, Loaded, Page } from "../ui/layout.tsx";
import { Moment } from "../ui/moment.tsx";
import { RouteFilter } from "../ui/route-filter.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Thread } from "./thread.tsx";
import { Views } from "./views.tsx";

const PAGE = 50;

const CHOICES = {
  status: { label: "Status", options: { "": "Any status", ok: "OK", error: "Error", aborted: "Aborted" } },
  consulted: { label: "Advice", options: { "": "Consulted or not", true: "Consulted", false: "Not consulted" } },
};

function adviceIn({ consultations }: TurnRecord) {
  const failed = consultations.filter(({ status }) => status === "error").length;
  if (!consultations.length) return <span className="muted">–</span>;
  return (
    <span className="row tight unbroken">
      <span className="legend advisor">{plural(consultations.length, "consultation")}</span>
      {failed > 0 && <span className="badge bad">{failed} failed</span>}
    </span>
  );
}

/** A narrow screen has no column for advice, so it goes here. */
const modelIn = (turn: TurnRecord) => (
  <>
    {(turn.route ?? turn.executor).split(/(?<=\/)/).map((part, index) => (
      <span key={index}>
        {part}
        <wbr />
      </span>
    ))}
    {turn.consultations.length > 0 && <div className="narrow muted small">{adviceIn(turn)}</div>}
  </>
);

const COLUMNS: readonly Column<TurnRecord>[] = [
  {
    name: "Time",
    cell: (turn) => (
      <a className="whole-row" href={`#/turns/${turn.id}`}>
        <Moment at={turn.created_at} />
      </a>
    ),
  },
  { name: "Route or model", cell: modelIn },
  { name: "Status", cell: (turn) => <Badge of={turn.status} /> },
  { name: "Advice", minor: true, cell: adviceIn },
  { name: "Took", numeric: true, minor: true, cell: (turn) => duration(turn.latency_ms) },
  { name: "Cost", numeric: true, cell: (turn) => money(turn.cost_usd, turn.cost_complete) },
];

function Filters() {
  const { query, hrefWith } = useAddress();
  const filtered = (name: string, value?: string) => hrefWith({ [name]: value, before: undefined });
  return (
    <div className="row">
      <RouteFilter />
      {Object.entries(CHOICES).map(([name, { label, options }]) => (
        <Select
          key={name}
          label={label}
          value={query[name]}
          options={Object.entries(options)}
          onChange={(value) => go(filtered(name, value))}
        />
      ))}
      {["conversation", "key"]
        .filter((name) => query[name])
        .map((name) => (
          <a key={name} className="button" href={filtered(name)} title="Remove this filter">
            {name} <span className="id">{query[name]}</span> ×
          </a>
        ))}
    </div>
  );
}

const NoTurns = ({ filtered }: { filtered: boolean }) =>
  filtered ? (
    <Empty icon="turns" title="No turns match">
      <a href="#/turns">Clear the filters</a>
    </Empty>
  ) : (
    <Empty icon="turns" title="No turns yet">
      <p>Each request that reaches a model is listed here, with the advice that it got.</p>
      <a className="button primary" href="#/playground">
        Try the playground
      </a>
    </Empty>
  );

export function Turns() {
  const { query, hrefWith } = useAddress();
  const turns = useAdmin<List<TurnRecord>>(withQuery("turns", { ...query, limit: PAGE + 1 }), 5000);
  return (
    <Page title="Turns" about="Each client request, newest first." actions={<Views />}>
      <Filters />
      <Loaded from={turns}>
        {({ data }) =>
          data.length ? (
            <>
              {query.conversation ? (
                <Thread turns={data.slice(0, PAGE)} />
              ) : (
                <Table rows={data.slice(0, PAGE)} columns={COLUMNS} keyOf={({ id }) => id} />
              )}
              <div className="row">
                {query.before && (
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
          ) : (
            <NoTurns filtered={Object.keys(query).length > 0} />
          )
        }
      </Loaded>
    </Page>
  );
}
