import { useAdmin } from "../api/hooks.ts";
import { withQuery } from "../api/request.ts";
import type { Summary, UsageRow } from "../api/types.ts";
import { lastDays } from "../overview/days.ts";
import { UsageTable } from "../overview/usage-table.tsx";
import { go, useAddress } from "../shell/address.ts";
import { ChoiceFilter, FilterBar, isFiltered, KeyFilter, RouteFilter } from "../ui/filters.tsx";
import { Segments } from "../ui/form.tsx";
import { Empty, Loaded, Page } from "../ui/layout.tsx";
import { Moment } from "../ui/moment.tsx";
import { PAGE_SIZE, Paged, PastTheEnd } from "../ui/paged.tsx";
import { SplitNote } from "./split-note.tsx";
import { Views } from "./views.tsx";

const PERIODS = { 1: "Active today (UTC)", 7: "Active in 7 days", 30: "Active in 30 days" };

/** Two keys can use one name, so the link says whose conversation it is. */
export const ConversationLink = ({ name, owner = "", route }: { name: string; owner?: string; route?: string }) => (
  <a className="id" href={withQuery("#/turns", { conversation: name, key: owner, route })}>
    {name}
  </a>
);

export const conversationLabel = (route?: string) => (row: UsageRow) => (
  <>
    <ConversationLink name={row.group} owner={row.key} route={route} />
    <div className="breakable muted small">
      {row.key_name && `${row.key_name} · `}
      {row.last_turn_at && <Moment at={row.last_turn_at} />}
    </div>
  </>
);

const NoConversations = ({ filtered }: { filtered: boolean }) => (
  <Empty icon="turns" title={filtered ? "No conversations match" : "No conversations yet"}>
    <p>
      Turns that continue one another are grouped here. To group a client's turns yourself, send the header{" "}
      <code>x-conferee-conversation</code>.
    </p>
  </Empty>
);

export function Conversations() {
  const { query, hrefWith } = useAddress();
  const { route, key, days = "", sort = "recent" } = query;
  const offset = Number(query.offset) || 0;
  const since = days in PERIODS ? lastDays(Number(days))[0] : undefined;
  const path = withQuery("usage", { by: "conversation", route, key, since, sort, offset, limit: PAGE_SIZE + 1 });
  const page = useAdmin<Summary>(path, 10_000);
  const links = {
    Previous: offset > 0 && hrefWith({ offset: Math.max(offset - PAGE_SIZE, 0) || undefined }),
    Next: (page.data?.data.length ?? 0) > PAGE_SIZE && hrefWith({ offset: offset + PAGE_SIZE }),
  };
  const about = `Each with the totals of all its turns${route === undefined ? "" : " on this route"}.`;
  return (
    <Page title="Conversations" about={about} actions={<Views />}>
      <FilterBar>
        <Segments
          label="Order"
          value={sort}
          options={[
            ["recent", "Latest"],
            ["cost", "Most costly"],
          ]}
          onChange={(chosen) => go(hrefWith({ sort: chosen }))}
        />
        <RouteFilter />
        <KeyFilter />
        <ChoiceFilter name="days" label="Active" any="Any time" options={PERIODS} />
      </FilterBar>
      <SplitNote />
      <Paged label="Conversations" links={links}>
        <Loaded from={page}>
          {({ data }) =>
            data.length ? (
              <UsageTable rows={data.slice(0, PAGE_SIZE)} name="Conversation" label={conversationLabel(route)} />
            ) : offset > 0 ? (
              <PastTheEnd of="conversations" />
            ) : (
              <NoConversations filtered={isFiltered(query)} />
            )
          }
        </Loaded>
      </Paged>
    </Page>
  );
}
