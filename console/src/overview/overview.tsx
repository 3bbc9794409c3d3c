import { lazy, Suspense } from "react";
import { useAdmin } from "../api/hooks.ts";
import { withQuery } from "../api/request.ts";
import type { Figures, Summary } from "../api/types.ts";
import { go, useAddress } from "../shell/address.ts";
import { Segments } from "../ui/form.tsx";
import { count, money, percent, plural } from "../ui/format.ts";
import { Empty, Loaded, Page, Stat } from "../ui/layout.tsx";
import { RouteFilter } from "../ui/route-filter.tsx";
import { everyDay, lastDays } from "./days.ts";
import { spendOf, UsageTable } from "./usage-table.tsx";

const Charts = lazy(() => import("./charts.tsx"));

const PERIODS = ["7", "30", "90"];
const REFRESH_MS = 15_000;

function Totals({ total }: { total: Figures }) {
  const saving = total.estimated_saving_usd;
  return (
    <div className="stats">
      <Stat label="Spend" value={spendOf(total)} note={`${money(total.advisor_cost_usd)} of it on advice`} />
      <Stat label="Turns" value={count(total.turns)} note={`${count(total.failed_turns)} failed`} />
      <Stat
        label="Consult rate"
        value={percent(total.consult_rate)}
        note={plural(total.consultations, "consultation")}
      />
      <Stat
        label={saving !== null && saving < 0 ? "Estimated extra cost" : "Estimated saving"}
        value={saving === null ? "–" : money(Math.abs(saving))}
        note={saving === null ? "Needs turns with a priced advisor" : "Against the advisor alone"}
      />
    </div>
  );
}

export function Overview() {
  const { query, hrefWith } = useAddress();
  const period = PERIODS.find((each) => each === query.days) ?? "30";
  const days = lastDays(Number(period));
  const usage = (by: string) => withQuery("usage", { by, since: days[0], route: query.route });
  const daily = useAdmin<Summary>(usage("day"), REFRESH_MS);
  const { data: routes } = useAdmin<Summary>(usage("route"), REFRESH_MS);
  const filters = (
    <>
      <RouteFilter />
      <Segments
        label="Period"
        value={period}
        options={PERIODS.map((each) => [each, `${each} days`])}
        onChange={(chosen) => go(hrefWith({ days: chosen }))}
      />
    </>
  );
  const routeLink = (route: string) => (route ? <a href={hrefWith({ route })}>{route}</a> : "No route");
  return (
    <Page title="Overview" about="What your executors and advisors did and cost, by day in UTC." actions={filters}>
      <Loaded from={daily}>
        {(summary) =>
          summary.data.length ? (
            <>
              <Totals total={summary.total} />
              <Suspense fallback={<div className="loading" />}>
                <Charts days={everyDay(days, summary)} />
              </Suspense>
              {routes && <UsageTable summary={routes} name="Route" label={routeLink} />}
              {summary.total.turns_with_incomplete_cost > 0 && (
                <p className="muted small">
                  + Part of the cost of {plural(summary.total.turns_with_incomplete_cost, "turn")} is unknown or
                  estimated. Prices can be set under <code>models</code> in the config.
                </p>
              )}
            </>
          ) : (
            <Empty icon="chart" title={`No turns in the last ${period} days`}>
              <p>Spend, consultations and failures appear here once a request goes through the gateway.</p>
              <a className="button primary" href="#/playground">
                Try the playground
              </a>
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
