import { useAction } from "../api/hooks.ts";
import { signIn } from "../api/session.ts";
import { Field, Form } from "../ui/form.tsx";
import { Problem } from "../ui/layout.tsx";
import { Brand } from "./brand.tsx";

export function SignIn({ notice }: { notice?: string }) {
  const { act, busy, error } = useAction();
  return (
    <main className="sign-in">
      <title>Sign in · Conferee</title>
      <Brand />
      <div className="card padded stack">
        <h1>Sign in</h1>
        <p className="muted">
          Run <code>conferee console</code> where the gateway runs, and open the link that it prints. Or paste the admin
          token.
        </p>
        <Problem>{error ?? notice}</Problem>
        <Form onSubmit={({ token = "", remember }) => act(() => signIn(token, Boolean(remember)))}>
          <input name="username" autoComplete="username" defaultValue="admin" hidden />
          <Field label="Admin token or link" hint="CONFEREE_ADMIN_TOKEN, or the file admin-token in the data folder.">
            <input name="token" type="password" autoComplete="current-password" required />
          </Field>
          <label className="check">
            <input name="remember" type="checkbox" /> Stay signed in on this device
          </label>
          <button type="submit" className="button primary" disabled={busy}>
            Sign in
          </button>
        </Form>
      </div>
    </main>
  );
}
