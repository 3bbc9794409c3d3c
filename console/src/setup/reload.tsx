import { useState } from "react";
import { useAction } from "../api/hooks.ts";
import { admin } from "../api/session.ts";
import { clock } from "../ui/format.ts";
import { Problem } from "../ui/layout.tsx";

/** A button that has the gateway read its config again, and a notice of how that went. */
export function useReload() {
  const { act, busy, error } = useAction();
  const [reloadedAt, setReloadedAt] = useState<string>();
  async function reload() {
    setReloadedAt(undefined);
    await admin("reload", { body: {} });
    setReloadedAt(new Date().toISOString());
  }
  const button = (
    <button type="button" className="button" aria-disabled={busy} onClick={() => act(reload)}>
      Reload the config
    </button>
  );
  const outcome = reloadedAt ? (
    <p className="notice good" role="status">
      Reloaded at {clock(reloadedAt)}. New requests use the new config.
    </p>
  ) : (
    <Problem>{error && `Not reloaded, so the old config stays in force. ${error}`}</Problem>
  );
  return { button, outcome };
}
