import { cloneElement, type ReactElement, type ReactNode, type Ref, useId, useRef, useState } from "react";
import { useAction } from "../api/hooks.ts";
import { Problem } from "./layout.tsx";

export type Values = Record<string, string | undefined>;

type FormProps = { onSubmit: (values: Values) => unknown; children: ReactNode; ref?: Ref<HTMLFormElement> };

export const Form = ({ onSubmit, children, ref }: FormProps) => (
  <form
    ref={ref}
    className="stack"
    onSubmit={(event) => {
      event.preventDefault();
      onSubmit(Object.fromEntries(new FormData(event.currentTarget)) as Values);
    }}
    onKeyDown={(event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
    }}
  >
    {children}
  </form>
);

type ActionFormProps = {
  button: string;
  action: (values: Values) => Promise<unknown>;
  notice?: string;
  onCancel?: () => void;
  children: ReactNode;
};

/** The API names the field that it refuses, and a person knows that field by the label of the input of that name. */
function withLabel(message: string, field: string, form: HTMLFormElement | null): string {
  const input = form?.elements.namedItem(field.replace(/\..*/, "")) as HTMLInputElement | null;
  const label = input?.labels?.[0]?.textContent?.trim();
  return label && message.startsWith(field) ? label + message.slice(field.length) : message;
}

/** A form that does one thing at a time, and says why if that fails. Until then it shows `notice`. */
export function ActionForm({ button, action, notice, onCancel, children }: ActionFormProps) {
  const { act, busy, error = notice, field } = useAction();
  const form = useRef<HTMLFormElement>(null);
  return (
    <Form ref={form} onSubmit={(values) => act(() => action(values))}>
      {children}
      <Problem>{error && field ? withLabel(error, field, form.current) : error}</Problem>
      <div className="row buttons">
        <button type="submit" className="button primary" aria-disabled={busy}>
          {button}
        </button>
        {onCancel && (
          <button type="button" className="button" onClick={onCancel}>
            Cancel
          </button>
        )}
      </div>
    </Form>
  );
}

type Control = ReactElement<{ id?: string; "aria-describedby"?: string }>;

export function Field({ label, hint, children }: { label: string; hint?: string; children: Control }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {cloneElement(children, { id, "aria-describedby": hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

type Choosing = {
  label: string;
  value?: string;
  /** Pairs of value and label. */
  options: readonly (readonly [string, string])[];
  onChange: (value: string) => void;
};

export const Select = ({ label, value = "", options, onChange, className }: Choosing & { className?: string }) => (
  <select aria-label={label} className={className} value={value} onChange={(event) => onChange(event.target.value)}>
    {options.map(([option, text]) => (
      <option key={option} value={option}>
        {text}
      </option>
    ))}
  </select>
);

export const Segments = ({ label, value, options, onChange }: Choosing) => (
  <fieldset className="segments" aria-label={label}>
    {options.map(([option, text]) => (
      <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
        {text}
      </button>
    ))}
  </fieldset>
);

export function CopyButton({ text }: { text: string }) {
  const [outcome, setOutcome] = useState<string>();
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      // Browsers keep the clipboard from a page that is served over plain HTTP by another machine.
      setOutcome("Select it to copy");
    }
    setTimeout(setOutcome, 2000, undefined);
  }
  return (
    <button type="button" className="button" aria-live="polite" onClick={copy}>
      {outcome ?? "Copy"}
    </button>
  );
}
