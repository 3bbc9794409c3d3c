import type { IterationRecord, TurnRecord } from "../api/types.ts";
import { count, dotted, duration, money } from "../ui/format.ts";
import { Prose } from "../ui/text.tsx";
import { type Call, timelineOf } from "./calls.ts";
import { Consultation } from "./consultation.tsx";

const tokensOf = (billed: IterationRecord) =>
  dotted(
    `${count(billed.input_tokens)} new tokens in`,
    billed.cache_read_input_tokens && `${count(billed.cache_read_input_tokens)} from the cache`,
    billed.cache_creation_input_tokens && `${count(billed.cache_creation_input_tokens)} into the cache`,
    `${count(billed.output_tokens)} out`,
    billed.estimated && "estimated",
  );

function titleOf(call: Call, calls: readonly Call[]): string {
  if (call.consultation) return "Consultation";
  if (call.failure) return "Failed attempt";
  if (call.role === "advisor") return "Advisor's call";
  return `Round ${calls.filter(({ role, failure }) => role === "executor" && !failure).indexOf(call) + 1}`;
}

function CallItem({ call, title, span }: { call: Call; title: string; span: number }) {
  const { role, model, start, end, billed, failure, consultation } = call;
  const share = (ms: number) => `${(100 * ms) / span}%`;
  return (
    <li className={failure ? "bad" : role}>
      <div className="heading">
        <span>
          <strong>{title}</strong> <span className="muted">{model}</span>
        </span>
        <span className="small">{dotted(duration(end - start), billed && money(billed.cost_usd))}</span>
      </div>
      <div className="track">
        <div style={{ marginLeft: share(start), width: share(end - start) }} />
      </div>
      {billed && <span className="muted small">{tokensOf(billed)}</span>}
      {failure && <Prose>{`${failure.status}: ${failure.message}`}</Prose>}
      {consultation && <Consultation record={consultation} />}
    </li>
  );
}

export function Timeline({ turn }: { turn: TurnRecord }) {
  const { calls, unplaced } = timelineOf(turn);
  const span = Math.max(1, turn.latency_ms, ...calls.map(({ end }) => end));
  return (
    <div className="stack">
      <ol className="timeline">
        {calls.map((call) => (
          <CallItem key={call.place} call={call} title={titleOf(call, calls)} span={span} />
        ))}
      </ol>
      {unplaced.map((record) => (
        <div key={turn.consultations.indexOf(record)} className="stack tight">
          <h3>Also in this turn: {record.model}</h3>
          <Consultation record={record} />
        </div>
      ))}
    </div>
  );
}
