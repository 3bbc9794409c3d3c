import { lazy, Suspense } from "react";
import { useAdmin } from "../api/hooks.ts";
import { withQuery } from "../api/request.ts";
import type { Summary } from "../api/types.ts";
import { go, useAddress } from "../shell/address.ts";
import { useIsSplit } from "../turns/split-note.tsx";
import { KeyFilter, RouteFilter } from "../ui/filters.tsx";
import { Segments } from "../ui/form.tsx";
import { plural } from "../ui/format.ts";
import { Empty, Loaded, Page, Placeholder } from "../ui/layout.tsx";
import { Arms, Breakdowns, REFRESH_MS } from "./breakdowns.tsx";
import { everyDay, lastDays } from "./days.ts";
import { Totals } from "./totals.tsx";

const Charts = lazy(() => import("./charts.tsx"));

const PERIODS = ["7", "30", "90"];

const NoTurns = ({ days }: { days: string }) => (
  <Empty icon="chart" title={`No turns in the last ${days} days`}>
    <p>Spend, consultations and failures appear here once a request goes through the gateway.</p>
    <a className="button primary" href="#/playground">
      Try the playground
    </a>
  </Empty>
);

export function Overview() {
  const { query, hrefWith } = useAddress();
  const period = PERIODS.find((each) => each === query.days) ?? "30";
  const days = lastDays(Number(period));
  const filter = { since: days[0], route: query.route, key: query.key };
  const daily = useAdmin<Summary>(withQuery("usage", { ...filter, by: "day" }), REFRESH_MS);
  // A split's turns count under the routes that are its arms, so all that it can show is those arms.
  const isSplit = useIsSplit();
  const filters = (
    <>
      <RouteFilter />
      <KeyFilter />
      <Segments
        label="Period"
        value={period}
        options={PERIODS.map((each) => [each, `${each} days`])}
        onChange={(chosen) => go(hrefWith({ days: chosen }))}
      />
    </>
  );
  return (
    <Page title="Overview" about="What your executors and advisors did and cost, by day in UTC." actions={filters}>
      <Loaded from={daily}>
        {(summary) =>
          isSplit ? (
            <Arms filter={filter} none={<NoTurns days={period} />} />
          ) : summary.data.length ? (
            <>
              <Totals total={summary.total} />
              <Suspense fallback={<Placeholder />}>
                <Charts days={everyDay(days, summary)} />
              </Suspense>
              <Breakdowns filter={filter} />
              {summary.total.turns_with_incomplete_cost > 0 && (
                <p className="muted small">
                  + Part of the cost of {plural(summary.total.turns_with_incomplete_cost, "turn")} is unknown or
                  estimated. Prices can be set under <code>models</code> in the config.
                </p>
              )}
            </>
          ) : (
            <NoTurns days={period} />
          )
        }
      </Loaded>
    </Page>
  );
}
