import type { Figures } from "../api/types.ts";
import { count, dotted, money, percent, plural } from "../ui/format.ts";
import { Stat } from "../ui/layout.tsx";
import { spendOf } from "./usage-table.tsx";

export function Totals({ total }: { total: Figures }) {
  const { failed_turns, fallback_turns, estimated_saving_usd: saving } = total;
  return (
    <div className="stats">
      <Stat label="Spend" value={spendOf(total)} note={`${money(total.advisor_cost_usd)} of it on advice`} />
      <Stat
        label="Turns"
        value={count(total.turns)}
        note={dotted(
          `${count(failed_turns)} failed`,
          fallback_turns && `${count(fallback_turns)} answered by a fallback`,
        )}
      />
      <Stat
        label="Consult rate"
        value={percent(total.consult_rate)}
        note={plural(total.consultations, "consultation")}
      />
      <Stat
        label={saving !== null && saving < 0 ? "Estimated extra cost" : "Estimated saving"}
        value={saving === null ? "–" : money(Math.abs(saving))}
        note={saving === null ? "Needs turns with a priced advisor" : "Against the advisor alone"}
      />
    </div>
  );
}
