import { useAdmin } from "../api/hooks.ts";
import { withQuery } from "../api/request.ts";
import type { TurnRecord } from "../api/types.ts";
import { Badge } from "../ui/badge.tsx";
import { duration, money, spaced } from "../ui/format.ts";
import { Card, Facts, Loaded, Page, Problem } from "../ui/layout.tsx";
import { Moment } from "../ui/moment.tsx";
import { Json, Points } from "../ui/text.tsx";
import { conversationLink } from "./conversations.tsx";
import { Timeline } from "./timeline.tsx";

const Details = ({ turn }: { turn: TurnRecord }) => (
  <Card title="Details">
    <Facts
      of={{
        Status: <Badge of={turn.status} />,
        Started: <Moment at={turn.created_at} />,
        Took: duration(turn.latency_ms),
        Cost: money(turn.cost_usd, turn.cost_complete),
        "Advisor alone": turn.advisor_only_cost_usd !== undefined && `about ${money(turn.advisor_only_cost_usd)}`,
        Route: turn.route,
        Executor: turn.executor,
        Dialect: turn.api,
        Key: turn.key && (
          <a className="id" href={withQuery("#/turns", { key: turn.key })}>
            {turn.key}
          </a>
        ),
        Conversation: turn.conversation && conversationLink(turn.conversation),
        "Replies restored": turn.restored,
        "Not restored": turn.restore_misses,
      }}
    />
    <Points title="Warnings" items={turn.warnings} />
    <Points title="Dropped in translation" items={turn.dropped} />
  </Card>
);

export function TurnPage({ id }: { id: string }) {
  return (
    <Page title="Turn" about={<span className="id">{id}</span>}>
      <Loaded from={useAdmin<TurnRecord>(`turns/${id}`)}>
        {(turn) => (
          <>
            <Problem>
              {turn.error &&
                `${turn.error.message ?? "The message was not stored, or has expired."} (${spaced(turn.error.code)}, ${turn.error.status})`}
            </Problem>
            <div className="with-aside">
              <Card title="Timeline">
                <Timeline turn={turn} />
                <details>
                  <summary>The record as JSON</summary>
                  <Json value={turn} />
                </details>
              </Card>
              <Details turn={turn} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
