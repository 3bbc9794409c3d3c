import { hasFailed } from "../../../src/ledger/records.ts";
import type { ListedTurn, TurnRecord } from "../api/types.ts";
import { go, useAddress } from "../shell/address.ts";
import { ChoiceFilter, DayFilter, FilterBar, FilterChips, KeyFilter, RouteFilter } from "../ui/filters.tsx";
import { Form } from "../ui/form.tsx";
import { duration, money, plural } from "../ui/format.ts";
import { Page } from "../ui/layout.tsx";
import { Moment } from "../ui/moment.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { WrappingName } from "../ui/text.tsx";
import { ExportButtons } from "./export.tsx";
import { OutcomeBadges } from "./outcome.tsx";
import { SplitNote } from "./split-note.tsx";
import { TurnList } from "./turn-list.tsx";
import { Views } from "./views.tsx";

/** As in the filter and the sums, only what went to a model counts as a consultation. */
function adviceIn(turn: TurnRecord) {
  const { consultations } = turn;
  if (!consultations.length) return <span className="muted">–</span>;
  const asked = consultations.filter(({ dispatched }) => dispatched);
  const failed = asked.filter((consultation) => hasFailed(consultation, turn)).length;
  const refused = consultations.length - asked.length;
  return (
    <span className="row tight unbroken">
      {asked.length > 0 && <span className="legend advisor">{plural(asked.length, "consultation")}</span>}
      {failed > 0 && <span className="badge bad">{failed} failed</span>}
      {refused > 0 && <span className="badge">{refused} not sent</span>}
    </span>
  );
}

/** A narrow screen has no column for advice, so it goes here. */
const modelIn = (turn: ListedTurn) => (
  <>
    <WrappingName>{turn.route ?? turn.executor}</WrappingName>
    {turn.key_name && (
      <div className="muted small">
        <WrappingName>{turn.key_name}</WrappingName>
      </div>
    )}
    {turn.consultations.length > 0 && <div className="narrow muted small">{adviceIn(turn)}</div>}
  </>
);

const COLUMNS: readonly Column<ListedTurn>[] = [
  {
    name: "Time",
    cell: (turn) => (
      <a className="whole-row" href={`#/turns/${turn.id}`}>
        <Moment at={turn.created_at} />
      </a>
    ),
  },
  { name: "Route or model", cell: modelIn },
  { name: "Status", cell: (turn) => <OutcomeBadges turn={turn} /> },
  { name: "Advice", minor: true, cell: adviceIn },
  { name: "Took", numeric: true, minor: true, cell: (turn) => duration(turn.latency_ms) },
  { name: "Cost", numeric: true, cell: (turn) => money(turn.cost_usd, turn.cost_complete) },
];

/** A reply's id is its turn's, with its API's prefix. Its length tells it from a conversation named `msg_12`. */
const TURN_ID = /^(?:turn_|msg_|resp_|chatcmpl-)([\da-z]{29})$/;

/** A search drops the other filters, which could only hide what it finds. */
function Search() {
  const { query, hrefTo } = useAddress();
  function find(text = "") {
    const [, id] = TURN_ID.exec(text) ?? [];
    const wanted = id ? { id: `turn_${id}` } : { conversation: text || undefined };
    go(hrefTo("turns", { route: undefined, key: undefined, ...wanted }));
  }
  const label = "Turn id or conversation";
  return (
    <Form key={query.id} onSubmit={({ text }) => find(text?.trim())}>
      <input name="text" type="search" aria-label={label} placeholder={label} spellCheck={false} />
    </Form>
  );
}

const Filters = () => (
  <FilterBar>
    <RouteFilter />
    <KeyFilter />
    <ChoiceFilter name="status" label="Status" any="Any status" options={STATUSES} />
    <ChoiceFilter name="consulted" label="Advice" any="Any advice" options={CONSULTED} />
    <ChoiceFilter name="fallback" label="Answered by" any="Answered by any" options={FALLBACK} />
    <div className="row days">
      <DayFilter name="since" label="From" />
      <DayFilter name="until" label="To" />
    </div>
    <Search />
    <FilterChips names={["id", "model"]} />
  </FilterBar>
);

const STATUSES = { ok: "OK", error: "Error", aborted: "Aborted" };
const CONSULTED = { true: "Consulted", false: "Not consulted" };
const FALLBACK = { true: "By a fallback", false: "Not by a fallback" };

export const Turns = () => (
  <Page title="Turns" about="Each client request, newest first." actions={<Views />}>
    <Filters />
    <SplitNote />
    <TurnList>{(turns) => <Table rows={turns} columns={COLUMNS} keyOf={({ id }) => id} />}</TurnList>
    <div className="row">
      <ExportButtons />
    </div>
  </Page>
);
