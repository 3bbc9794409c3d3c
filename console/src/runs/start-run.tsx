import { useAction } from "../api/hooks.ts";
import { admin } from "../api/session.ts";
import type { Setup } from "../api/types.ts";
import { go } from "../shell/address.ts";
import { Field, Form, type Values } from "../ui/form.tsx";
import { Card, Problem } from "../ui/layout.tsx";

async function start(body: Values) {
  const { id } = await (await admin("runs", { body })).json();
  go(`#/runs/${id}`);
}

export function StartRun({ agents }: Pick<Setup, "agents">) {
  const { act, busy, error } = useAction();
  return (
    <Card title="Start a run">
      <Form onSubmit={(values) => busy || act(() => start(values))}>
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
        <Problem>{error}</Problem>
        <div className="row">
          <button type="submit" className="button primary" disabled={busy}>
            Start
          </button>
        </div>
      </Form>
    </Card>
  );
}
