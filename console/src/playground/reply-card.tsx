import { useAdmin } from "../api/hooks.ts";
import type { TurnRecord } from "../api/types.ts";
import { Timeline } from "../turns/timeline.tsx";
import { Badge } from "../ui/badge.tsx";
import { dotted, duration, money, plural } from "../ui/format.ts";
import { Card, Empty, Loaded, Problem } from "../ui/layout.tsx";
import { Prose } from "../ui/text.tsx";
import type { Reply } from "./use-reply.ts";

/** The ledger's account of the turn. It is open if it holds advice, or a failure, that the stream didn't show. */
function Account({ id, streamedAdvice }: { id: string; streamedAdvice: boolean }) {
  return (
    <Loaded from={useAdmin<TurnRecord>(`turns/${id}`)}>
      {(turn) => (
        <details open={turn.consultations.some(({ status }) => status === "error" || !streamedAdvice)}>
          <summary>
            {dotted(
              plural(turn.consultations.length, "consultation"),
              duration(turn.latency_ms),
              `cost ${money(turn.cost_usd, turn.cost_complete)}`,
            )}
          </summary>
          <Timeline turn={turn} />
        </details>
      )}
    </Loaded>
  );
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
      {turn && <a href={`#/turns/${turn}`}>Open the turn</a>}
      <span role="status" ref={reveal} className="revealed">
        <Badge of={status === "streaming" ? "running" : status} />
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
      <Problem>{error}</Problem>
      {turn && <Account id={turn} streamedAdvice={passages.some(({ from }) => from === "advisor")} />}
    </Card>
  );
}
