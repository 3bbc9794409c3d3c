import { useAction } from "../api/hooks.ts";
import { admin } from "../api/session.ts";
import type { Run } from "../api/types.ts";
import { clock } from "../ui/format.ts";
import { Card, Problem } from "../ui/layout.tsx";
import { Exact, Json, Prose } from "../ui/text.tsx";

function Paused({ run }: { run: Run }) {
  const { act, busy, error } = useAction();
  const resume = () => act(() => admin(`runs/${run.id}/resume`, { body: {} }));
  const next = run.retry_at ? ` It tries again at ${clock(run.retry_at)}.` : "";
  return (
    <Card title="Paused" about={`Its approvals and its progress are kept.${next}`}>
      <Prose>{run.reason ?? ""}</Prose>
      <Problem>{error}</Problem>
      {run.retry_at && (
        <div className="row buttons">
          <button type="button" className="button" disabled={busy} onClick={resume}>
            Try now
          </button>
        </div>
      )}
    </Card>
  );
}

/** What a run is waiting for, when that is not a person. */
export function HeldUp({ run }: { run: Run }) {
  if (run.status === "paused") return <Paused run={run} />;
  return run.calls.map(({ id, name, arguments: input, expires_at }) => (
    <Card
      key={id}
      title="Waiting for the application"
      about={`It runs this tool itself. Without a result by ${clock(expires_at)}, you will be asked what to do.`}
    >
      <Exact>{name}</Exact>
      <Json value={input} />
    </Card>
  ));
}
