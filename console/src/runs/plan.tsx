import type { Plan, PlanRevision, Step } from "../api/types.ts";
import { Badge } from "../ui/badge.tsx";
import { Exact, Json, Points, Prose } from "../ui/text.tsx";

function StepItem({ step, state }: { step: Step; state?: PlanRevision["steps"][number] }) {
  const { step_number, action, risk, reversible, tool_required, arguments: input, dependencies } = step;
  return (
    <li>
      <span className={`step-mark ${state ?? ""}`}>{step_number}</span>
      <div className="stack tight">
        <Prose>{action}</Prose>
        <div className="row tight small">
          {tool_required && <Exact>{tool_required}</Exact>}
          <Badge of={risk} suffix="risk" />
          {!reversible && <Badge of="irreversible" />}
          {state && <Badge of={state} />}
          {Boolean(dependencies?.length) && <span className="muted">after step {dependencies?.join(", ")}</span>}
        </div>
        {input && <Json value={input} />}
        {tool_required && !input && (
          <span className="muted small">Its arguments aren't known yet. If the call is risky, you will be asked.</span>
        )}
      </div>
    </li>
  );
}

export const PlanView = ({ plan, steps }: { plan: Plan; steps?: PlanRevision["steps"] }) => (
  <>
    <Prose>{plan.task_description}</Prose>
    <ol className="steps">
      {plan.proposed_steps.map((step) => (
        <StepItem key={step.step_number} step={step} state={steps?.[step.step_number]} />
      ))}
    </ol>
    <Points title="What could go wrong" items={plan.potential_issues} />
  </>
);
