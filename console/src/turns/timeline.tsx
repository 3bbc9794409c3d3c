import type { IterationRecord, TurnRecord } from "../api/types.ts";
import { count, dotted, duration, money, spaced } from "../ui/format.ts";
import { Prose } from "../ui/text.tsx";
import { type Attempt, timelineOf } from "./attempts.ts";
import { Consultation } from "./consultation.tsx";
import { triggerName } from "./triggers.ts";

const tokensOf = (billed: IterationRecord) =>
  dotted(
    `${count(billed.input_tokens)} new tokens in`,
    billed.cache_read_input_tokens && `${count(billed.cache_read_input_tokens)} from the cache`,
    billed.cache_creation_input_tokens && `${count(billed.cache_creation_input_tokens)} into the cache`,
    `${count(billed.output_tokens)} out`,
    billed.estimated && "estimated",
  );

const HANDOVERS = { plan_first: "to plan", take_over: "to finish the task" };

function titleOf(attempt: Attempt, attempts: readonly Attempt[]): string {
  if (attempt.consultation) return "Consultation";
  if (attempt.failure) return attempt.failure.code === "aborted" ? "Stopped attempt" : "Failed attempt";
  if (attempt.billed?.assist) return triggerName(attempt.billed.assist);
  if (attempt.role === "advisor") return "Advisor's reply";
  const round = attempts.filter(({ role, failure }) => role === "executor" && !failure).indexOf(attempt) + 1;
  const handover = attempt.billed?.handover;
  return `Round ${round}${handover ? `, handed over ${HANDOVERS[handover]}` : ""}`;
}

function AttemptItem({ attempt, title, span }: { attempt: Attempt; title: string; span: number }) {
  const { role, model, start, end, billed, failure, consultation } = attempt;
  const share = (ms: number) => `${(100 * ms) / span}%`;
  return (
    <li className={failure ? "bad" : billed?.handover ? "advisor" : role}>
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
      {failure && !consultation?.cause && (
        <Prose>{`${failure.status}: ${failure.message ?? spaced(failure.code)}`}</Prose>
      )}
      {consultation && <Consultation record={consultation} />}
    </li>
  );
}

export function Timeline({ turn }: { turn: TurnRecord }) {
  const { attempts, unplaced } = timelineOf(turn);
  const span = Math.max(1, turn.latency_ms, ...attempts.map(({ end }) => end));
  return (
    <div className="stack">
      <ol className="timeline">
        {attempts.map((attempt) => (
          <AttemptItem key={attempt.place} attempt={attempt} title={titleOf(attempt, attempts)} span={span} />
        ))}
      </ol>
      {unplaced.map((record) => (
        <div key={turn.consultations.indexOf(record)} className="stack tight">
          <h3>Also in this turn{record.model && `: ${record.model}`}</h3>
          <Consultation record={record} />
        </div>
      ))}
    </div>
  );
}
