import type { ReactNode } from "react";
import { useAdmin } from "../api/hooks.ts";
import { type Query, withQuery } from "../api/request.ts";
import type { List, ListedTurn } from "../api/types.ts";
import { useAddress } from "../shell/address.ts";
import { isFiltered } from "../ui/filters.tsx";
import { Empty, Loaded } from "../ui/layout.tsx";
import { PAGE_SIZE, Paged, PastTheEnd } from "../ui/paged.tsx";

const DAY = /^\d{4}-\d\d-\d\d$/;

/** Times are shown in the reader's zone, so a day is too. The API would take a bare one as UTC. */
function localMidnight(day: string | undefined, daysLater: number): string | undefined {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + daysLater);
  return DAY.test(day ?? "") ? (date.toJSON() ?? day) : day;
}

/** The address's filters, as the API takes them. */
export function useTurnFilter(): Query {
  const { before: _, since, until, ...filter } = useAddress().query;
  return { ...filter, since: localMidnight(since, 0), until: localMidnight(until, 1) };
}

const NoTurns = ({ filtered }: { filtered: boolean }) =>
  filtered ? (
    <Empty icon="turns" title="No turns match">
      <a href="#/turns">Show all turns</a>
    </Empty>
  ) : (
    <Empty icon="turns" title="No turns yet">
      <p>Each request that reaches a model is listed here, with the advice that it got.</p>
      <a className="button primary" href="#/playground">
        Try the playground
      </a>
    </Empty>
  );

/** One page of the turns that the address asks for. */
export function TurnList({ children }: { children: (turns: readonly ListedTurn[]) => ReactNode }) {
  const { query, hrefWith } = useAddress();
  const path = withQuery("turns", { ...useTurnFilter(), before: query.before, limit: PAGE_SIZE + 1 });
  const turns = useAdmin<List<ListedTurn>>(path, 5000);
  const found = turns.data?.data ?? [];
  const links = {
    Newest: query.before && hrefWith({}),
    Older: found.length > PAGE_SIZE && hrefWith({ before: found[PAGE_SIZE - 1]?.id }),
  };
  const none = query.before ? <PastTheEnd of="turns" /> : <NoTurns filtered={isFiltered(query)} />;
  return (
    <Paged label="Turns" links={links}>
      <Loaded from={turns}>{({ data }) => (data.length ? children(data.slice(0, PAGE_SIZE)) : none)}</Loaded>
    </Paged>
  );
}
