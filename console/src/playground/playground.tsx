import { useAdmin } from "../api/hooks.ts";
import { observable } from "../api/observable.ts";
import type { Setup } from "../api/types.ts";
import { useAddress } from "../shell/address.ts";
import { Field, Form } from "../ui/form.tsx";
import { Card, Loaded, Page } from "../ui/layout.tsx";
import { send, stop, useReply } from "./reply.ts";
import { ReplyCard } from "./reply-card.tsx";
import { SnippetCard } from "./snippet-card.tsx";

const DEMO = { executor: "demo/executor", advisor: "demo/advisor", prompt: "How do I speed up a slow query?" };

/** What was typed stays while another page is open. */
const drafts = observable({ ...DEMO, route: "" });

function modelsIn({ routes, models }: Setup): string[] {
  const routed = routes.flatMap(({ executor, advisors }) => [executor, ...advisors.map(({ model }) => model)]);
  return [...new Set([...routed, ...models])];
}

function Bench({ setup }: { setup: Setup }) {
  const draft = drafts.useValue();
  const reply = useReply();
  const { query, hrefWith } = useAddress();
  const route = setup.routes.find(({ name }) => name === (query.route ?? draft.route))?.name ?? "";
  // The route is in the address too, where Back finds it. Choosing one adds no step to the history.
  function chooseRoute(chosen: string) {
    drafts.set({ ...draft, route: chosen });
    location.replace(hrefWith({ route: chosen || undefined }));
  }
  const { executor, advisor, prompt } = draft;
  const choice = route
    ? { model: route, isRoute: true, prompt }
    : { model: executor.trim(), advisor: advisor.trim(), prompt };
  const bound = (name: keyof typeof draft) => ({
    value: draft[name],
    onChange: ({ target }: { target: { value: string } }) => drafts.set({ ...draft, [name]: target.value }),
  });
  const streaming = reply?.status === "streaming";
  return (
    <>
      <div className="columns">
        <Card title="Request">
          <Form onSubmit={() => send(choice)}>
            <Field label="Route">
              <select value={route} onChange={({ target }) => chooseRoute(target.value)}>
                <option value="">None: choose a pair</option>
                {setup.routes.map(({ name }) => (
                  <option key={name}>{name}</option>
                ))}
              </select>
            </Field>
            {!route && (
              <>
                <Field label="Executor" hint="Any provider/model.">
                  <input {...bound("executor")} list="models" spellCheck={false} required />
                </Field>
                <Field label="Advisor" hint="Leave it empty for none.">
                  <input {...bound("advisor")} list="models" spellCheck={false} />
                </Field>
              </>
            )}
            <datalist id="models">
              {modelsIn(setup).map((model) => (
                <option key={model} value={model} />
              ))}
            </datalist>
            <Field label="Prompt" hint="Ctrl+Enter or ⌘+Enter sends it.">
              <textarea {...bound("prompt")} rows={4} required />
            </Field>
            <div className="row buttons">
              <button type="submit" className="button primary" aria-disabled={streaming}>
                Send
              </button>
              {streaming && (
                <button type="button" className="button" onClick={stop}>
                  Stop
                </button>
              )}
            </div>
          </Form>
        </Card>
        <ReplyCard reply={reply} />
      </div>
      <SnippetCard choice={choice} />
    </>
  );
}

export const Playground = () => (
  <Page title="Playground" about="Send one turn, and watch the executor consult its advisor.">
    <Loaded from={useAdmin<Setup>("setup")}>{(setup) => <Bench setup={setup} />}</Loaded>
  </Page>
);
