import type { ConsultationRecord } from "../api/types.ts";
import { Badge } from "../ui/badge.tsx";
import { dotted, money, spaced } from "../ui/format.ts";
import { Exact, Prose } from "../ui/text.tsx";
import { questionOf, triggerName } from "./triggers.ts";

export function Consultation({ record }: { record: ConsultationRecord }) {
  const { name, trigger, verdict, shortened, fee_usd, dispatched, checkpoint, calls, advice, error, cause } = record;
  const question = questionOf(record);
  return (
    <div className={`passage stack tight ${error && dispatched ? "bad" : "advisor"}`}>
      <div className="row tight muted small">
        {dotted(
          triggerName(trigger),
          checkpoint,
          name,
          shortened && "transcript shortened",
          fee_usd && `${money(fee_usd)} fee`,
          !dispatched && "no model was asked",
        )}
        {verdict && <Badge of={verdict} />}
      </div>
      {question && (
        <div>
          <h3>Question</h3>
          <Prose>{question}</Prose>
        </div>
      )}
      {calls && (
        <div className="stack tight">
          <h3>{calls.length === 1 ? "About this call" : "About these calls"}</h3>
          {calls.map((call) => (
            <div key={call.id} className="result">
              <Exact>{`${call.name} ${call.arguments}`}</Exact>
            </div>
          ))}
        </div>
      )}
      <div>
        <h3>{error ? `No advice: ${spaced(error)}` : "Advice"}</h3>
        <Prose>{advice ?? cause ?? ""}</Prose>
        {!error && advice === undefined && <span className="muted">It was not stored, or has expired.</span>}
      </div>
    </div>
  );
}
