import { useEffect, useState } from "react";
import type { TurnRecord } from "../api/types.ts";
import { OutcomeBadges, OutcomeNotices, stoppedEarly } from "../turns/outcome.tsx";
import { Timeline } from "../turns/timeline.tsx";
import { Badge } from "../ui/badge.tsx";
import { dotted, duration, money, plural } from "../ui/format.ts";
import { Card, Empty, Problem, Warning } from "../ui/layout.tsx";
import { Prose } from "../ui/text.tsx";
import type { Reply } from "./reply.ts";

const QUIET_SECONDS = 5;

/** The ledger's account of the turn. It is open if it holds advice, or a failure, that the stream didn't show. */
function Account({ turn, streamedAdvice }: { turn: TurnRecord; streamedAdvice: boolean }) {
  const { consultations, failed_attempts } = turn;
  return (
    <details open={failed_attempts.length > 0 || consultations.some(({ error }) => error || !streamedAdvice)}>
      <summary>
        {dotted(
          plural(consultations.filter(({ dispatched }) => dispatched).length, "consultation"),
          duration(turn.latency_ms),
          `cost ${money(turn.cost_usd, turn.cost_complete)}`,
        )}
      </summary>
      <Timeline turn={turn} />
    </details>
  );
}

/** Says so when a turn has been quiet for a while. */
function Silence({ model, heardAt }: Reply) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const ticking = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(ticking);
  }, []);
  const seconds = Math.floor((now - heardAt) / 1000);
  const advice = "A provider may be slow or hanging. Stop the turn to see which one, and what it has cost.";
  return <Warning>{seconds >= QUIET_SECONDS && `Nothing has come from ${model} for ${seconds} s. ${advice}`}</Warning>;
}

/** It ended as if all were well, but the executor said nothing. */
const isEmpty = ({ turn, passages }: Reply) =>
  turn?.status === "ok" && !stoppedEarly(turn) && !passages.some(({ from }) => from === "executor");

function Status(reply: Reply) {
  const { status, turn } = reply;
  if (isEmpty(reply)) return <Badge of="empty" />;
  if (status === "done") return turn ? <OutcomeBadges turn={turn} /> : <Badge of="ended" />;
  return <Badge of={status === "streaming" ? "running" : status} />;
}

/** On a narrow screen the reply begins below the fold. */
const reveal = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "nearest" });

export function ReplyCard({ reply }: { reply?: Reply }) {
  if (!reply)
    return (
      <Empty icon="play" title="The reply will stream here">
        <p>The demo models are scripts, so they need no provider and cost nothing.</p>
      </Empty>
    );
  const { status, passages, turn, error } = reply;
  const actions = (
    <>
      {turn && <a href={`#/turns/${turn.id}`}>Open the turn</a>}
      <span role="status" ref={reveal} className="revealed">
        <Status {...reply} />
      </span>
    </>
  );
  return (
    <Card title="Reply" actions={actions}>
      {passages.map(({ at, from, name, text }) => (
        <div key={at} className={`passage ${from}`}>
          <h3>{dotted(from === "advisor" ? "Advisor" : "Executor", name)}</h3>
          <Prose>{text}</Prose>
        </div>
      ))}
      {status === "streaming" && <Silence {...reply} />}
      {turn?.status !== "error" && <Problem>{error}</Problem>}
      {turn && <OutcomeNotices turn={turn} />}
      <Warning>{isEmpty(reply) && `${turn?.executor} ended the turn without any text.`}</Warning>
      {turn && <Account turn={turn} streamedAdvice={passages.some(({ from }) => from === "advisor")} />}
    </Card>
  );
}
