import type { TurnRecord } from "../api/types.ts";
import { dotted, duration, money } from "../ui/format.ts";
import { Card } from "../ui/layout.tsx";
import { Moment } from "../ui/moment.tsx";
import { OutcomeBadges } from "./outcome.tsx";
import { Timeline } from "./timeline.tsx";

/** A conversation's turns, each with its timeline. */
export const Thread = ({ turns }: { turns: readonly TurnRecord[] }) =>
  turns.map((turn) => (
    <Card
      key={turn.id}
      title={turn.route ?? turn.executor}
      about={
        <>
          <Moment at={turn.created_at} /> ·{" "}
          {dotted(duration(turn.latency_ms), money(turn.cost_usd, turn.cost_complete))}
        </>
      }
      actions={
        <>
          <a href={`#/turns/${turn.id}`}>Open the turn</a>
          <OutcomeBadges turn={turn} />
        </>
      }
    >
      <Timeline turn={turn} />
    </Card>
  ));
