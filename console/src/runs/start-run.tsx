import { admin } from "../api/session.ts";
import type { Setup } from "../api/types.ts";
import { go } from "../shell/address.ts";
import { ActionForm, Field, type Values } from "../ui/form.tsx";
import { Card } from "../ui/layout.tsx";

async function start(body: Values) {
  const { id } = await (await admin("runs", { body })).json();
  go(`#/runs/${id}`);
}

export function StartRun({ agents }: Pick<Setup, "agents">) {
  return (
    <Card title="Start a run">
      <ActionForm button="Start" action={start}>
        <Field label="Agent">
          <select name="agent">
            {agents.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </Field>
        <Field label="Task">
          <textarea name="task" rows={3} required />
        </Field>
      </ActionForm>
    </Card>
  );
}
