import { admin } from "../api/session.ts";
import type { Key } from "../api/types.ts";
import { ActionForm, Field, type Values } from "../ui/form.tsx";
import { Card } from "../ui/layout.tsx";

/** `key` is the secret, which only a new key's answer has. */
export type SavedKey = { readonly name: string; readonly key?: string; readonly warnings?: readonly string[] };

const modelsText = (key?: Key) => key?.models?.join(", ") ?? "";

const settingsIn = ({ name, models = "", budget_usd, budget_period, rpm, approver }: Values) => ({
  name,
  models: models.trim() || null,
  budget_usd: budget_usd ? Number(budget_usd) : null,
  budget_period,
  rpm: rpm ? Number(rpm) : null,
  approver: Boolean(approver),
});

/** Only what the person changed, so that an edit made elsewhere since the form was opened is not undone. */
function changesTo(old: Key, settings: ReturnType<typeof settingsIn>) {
  const shown: Record<string, unknown> = { ...old, models: modelsText(old) || null, approver: Boolean(old.approver) };
  const changes = Object.fromEntries(
    Object.entries(settings).filter(([field, value]) => value !== (shown[field] ?? null)),
  );
  // Clearing a key's budget clears its period too.
  return changes.budget_usd === null ? { ...changes, budget_period: undefined } : changes;
}

async function save(values: Values, old?: Key): Promise<SavedKey> {
  const settings = settingsIn(values);
  const response = old
    ? await admin(`keys/${old.id}`, { method: "PATCH", body: changesTo(old, settings) })
    : await admin("keys", { body: settings });
  return response.json();
}

const focus = (input: HTMLInputElement | null) => input?.focus();

type KeyFormProps = { editing?: Key; isFirst: boolean; onSaved: (saved: SavedKey) => void; onCancel: () => void };

/** Makes a key, or edits one. */
export function KeyForm({ editing, isFirst, onSaved, onCancel }: KeyFormProps) {
  const about = editing
    ? "Its secret, its spend and its conversations stay."
    : isFirst && "Once a key exists, every client needs one, even on this machine.";
  return (
    <Card title={editing ? `Edit ${editing.label}` : "New key"} about={about}>
      <ActionForm
        button={editing ? "Save" : "Create key"}
        action={(values) => save(values, editing).then(onSaved)}
        onCancel={editing && onCancel}
      >
        <Field label="Name">
          <input
            name="name"
            ref={editing && focus}
            defaultValue={editing?.name}
            maxLength={100}
            autoComplete="off"
            required
          />
        </Field>
        <Field label="Routes and models" hint="Such as: coder, openai/*">
          <input
            name="models"
            defaultValue={modelsText(editing)}
            placeholder={editing?.models?.length === 0 ? "None" : "All"}
            spellCheck={false}
          />
        </Field>
        <div className="fields">
          <Field label="Budget in USD">
            <input
              name="budget_usd"
              defaultValue={editing?.budget_usd ?? ""}
              type="number"
              min={0}
              step="any"
              placeholder="None"
            />
          </Field>
          <Field label="Period">
            <select name="budget_period" defaultValue={editing?.budget_period}>
              <option value="total">In all</option>
              <option value="daily">Each day</option>
              <option value="monthly">Each month</option>
            </select>
          </Field>
        </div>
        <Field label="Requests a minute">
          <input name="rpm" defaultValue={editing?.rpm ?? ""} type="number" min={1} placeholder="No limit" />
        </Field>
        <label className="check">
          <input name="approver" type="checkbox" defaultChecked={editing?.approver} /> Only decides approvals
        </label>
      </ActionForm>
    </Card>
  );
}
