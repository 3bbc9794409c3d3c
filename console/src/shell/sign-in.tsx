import { endSession, signIn, useSession } from "../api/session.ts";
import { ActionForm, Field } from "../ui/form.tsx";
import { Problem } from "../ui/layout.tsx";
import { Brand } from "./brand.tsx";

const STILL_VALID =
  "This browser has forgotten the session, but the gateway could not be told, so the session is still valid there. Keep this tab open and try again.";

export function SignIn() {
  const { notice, unended } = useSession();
  return (
    <main className="sign-in">
      <title>Sign in · Conferee</title>
      <Brand />
      <div className="card padded stack">
        <h1>Sign in</h1>
        <Problem retry={endSession}>{unended?.failed ? STILL_VALID : undefined}</Problem>
        <p className="muted">
          Run <code>conferee console</code> where the gateway runs, and open the link that it prints. Or paste the admin
          token.
        </p>
        <ActionForm
          button="Sign in"
          notice={notice}
          action={({ token = "", remember }) => signIn(token.trim(), Boolean(remember))}
        >
          <input name="username" autoComplete="username" defaultValue="admin" hidden />
          <Field label="Admin token or link" hint="CONFEREE_ADMIN_TOKEN, or the file admin-token in the data folder.">
            <input name="token" type="password" autoComplete="current-password" required />
          </Field>
          <label className="check">
            <input name="remember" type="checkbox" /> Stay signed in for 30 days
          </label>
        </ActionForm>
      </div>
    </main>
  );
}
