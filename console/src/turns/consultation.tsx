import type { ConsultationRecord } from "../api/types.ts";
import { Badge } from "../ui/badge.tsx";
import { dotted, money, spaced } from "../ui/format.ts";
import { Prose } from "../ui/text.tsx";

const TRIGGERS: Record<ConsultationRecord["trigger"], string> = {
  executor: "The executor asked",
  forced: "Forced by tool_choice",
  before_tools: "Checkpoint before a tool",
  stuck: "Checkpoint when stuck",
  done: "Checkpoint before finishing",
};

export function Consultation({ record }: { record: ConsultationRecord }) {
  const { name, trigger, verdict, shortened, fee_usd, dispatched, question, advice, error, cause } = record;
  return (
    <div className={`passage stack tight ${error ? "bad" : "advisor"}`}>
      <div className="row tight muted small">
        {dotted(
          TRIGGERS[trigger],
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
      <div>
        <h3>{error ? `No advice: ${spaced(error)}` : "Advice"}</h3>
        <Prose>{advice ?? cause ?? ""}</Prose>
        {!error && advice === undefined && <span className="muted">It was not stored, or has expired.</span>}
      </div>
    </div>
  );
}
