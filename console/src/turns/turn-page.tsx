import { useAdmin } from "../api/hooks.ts";
import { withQuery } from "../api/request.ts";
import type { ListedTurn } from "../api/types.ts";
import { duration, money, spaced } from "../ui/format.ts";
import { Card, Facts, Loaded, Page } from "../ui/layout.tsx";
import { Moment } from "../ui/moment.tsx";
import { Json, Points } from "../ui/text.tsx";
import { ConversationLink } from "./conversations.tsx";
import { OutcomeBadges, OutcomeNotices } from "./outcome.tsx";
import { Timeline } from "./timeline.tsx";

const Details = ({ turn }: { turn: ListedTurn }) => (
  <Card title="Details">
    <Facts
      of={{
        Status: <OutcomeBadges turn={turn} />,
        "Stop reason": turn.stop && spaced(turn.stop),
        Started: <Moment at={turn.created_at} />,
        Took: duration(turn.latency_ms),
        Cost: money(turn.cost_usd, turn.cost_complete),
        "Advisor alone": turn.advisor_only_cost_usd !== undefined && `about ${money(turn.advisor_only_cost_usd)}`,
        Split: turn.split && `${turn.split.route}, on the arm ${turn.split.arm}`,
        Route: turn.route,
        Executor: turn.executor,
        Dialect: turn.api,
        Key: turn.key && <a href={withQuery("#/turns", { key: turn.key })}>{turn.key_name ?? turn.key}</a>,
        Conversation: turn.conversation && <ConversationLink name={turn.conversation} owner={turn.key} />,
        "Replies restored": turn.restored,
        "Not restored": turn.restore_misses,
      }}
    />
    <Points title="Warnings" items={turn.warnings} />
    <Points title="Mended in the model's reply" items={turn.mended?.map(spaced)} />
    <Points title="Dropped in translation" items={turn.dropped} />
  </Card>
);

export function TurnPage({ id }: { id: string }) {
  return (
    <Page title="Turn" about={<span className="id">{id}</span>}>
      <Loaded from={useAdmin<ListedTurn>(`turns/${id}`)}>
        {(turn) => (
          <>
            <OutcomeNotices turn={turn} />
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
