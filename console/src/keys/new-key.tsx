import { admin } from "../api/session.ts";
import { ActionForm, Field, type Values } from "../ui/form.tsx";
import { Card } from "../ui/layout.tsx";

export type Made = { readonly name: string; readonly key: string };

async function create({ name, models, budget, period, rpm }: Values): Promise<Made> {
  const body = {
    name,
    models: models?.match(/[^\s,]+/g),
    budget_usd: budget ? Number(budget) : undefined,
    budget_period: period,
    rpm: rpm ? Number(rpm) : undefined,
  };
  return (await admin("keys", { body })).json();
}

export function NewKey({ isFirst, onMade }: { isFirst: boolean; onMade: (made: Made) => void }) {
  return (
    <Card title="New key" about={isFirst && "Once a key exists, every client needs one, even on this machine."}>
      <ActionForm button="Create key" action={(values) => create(values).then(onMade)}>
        <Field label="Name">
          <input name="name" maxLength={100} autoComplete="off" required />
        </Field>
        <Field label="Routes and models" hint="Such as: coder, openai/*">
          <input name="models" placeholder="All" spellCheck={false} />
        </Field>
        <div className="fields">
          <Field label="Budget in USD">
            <input name="budget" type="number" min={0} step="any" placeholder="None" />
          </Field>
          <Field label="Period">
            <select name="period">
              <option value="total">In all</option>
              <option value="daily">Each day</option>
              <option value="monthly">Each month</option>
            </select>
          </Field>
        </div>
        <Field label="Requests a minute">
          <input name="rpm" type="number" min={1} placeholder="No limit" />
        </Field>
      </ActionForm>
    </Card>
  );
}
