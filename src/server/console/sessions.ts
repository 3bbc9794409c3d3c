// A browser holds a session's token and never the admin token, so that what it keeps expires and can be revoked.

import { createHmac, randomBytes } from "node:crypto";
import { Fault } from "../../core/fault.ts";
import { newId } from "../../core/ids.ts";
import { HOUR_MS } from "../../core/time.ts";
import type { Store } from "../../store/store.ts";
import { linkRefusal } from "./sign-in-link.ts";

const PREFIX = "cfs_";

const HOURS = { usual: 12, remembered: 30 * 24 };

/** Keyed, so that changing the admin token ends every session. */
const hashOf = (session: string, adminToken: string) => createHmac("sha256", adminToken).update(session).digest("hex");

export const isSession = (bearer: string): boolean => bearer.startsWith(PREFIX);

/** Returns the new session's token. `link` is the id of its sign-in link, which can open only one session. */
export async function openSession(
  store: Store,
  adminToken: string,
  { link = newId("session"), remember }: { link?: string; remember?: boolean },
): Promise<string> {
  const session = PREFIX + randomBytes(24).toString("base64url");
  const expires_at = Date.now() + HOURS[remember ? "remembered" : "usual"] * HOUR_MS;
  const opened = await store.use((db) =>
    db
      .insertInto("sessions")
      .values({ id: link, hash: hashOf(session, adminToken), expires_at })
      .onConflict((conflict) => conflict.doNothing())
      .returning("id")
      .executeTakeFirst(),
  );
  if (!opened) throw linkRefusal("has been used");
  return session;
}

/** Throws an `unauthenticated` Fault unless the session is open. */
export async function checkSession(store: Store, adminToken: string, session: string): Promise<void> {
  const open = await store.use((db) =>
    db
      .selectFrom("sessions")
      .select("id")
      .where("hash", "=", hashOf(session, adminToken))
      .where("expires_at", ">", Date.now())
      .executeTakeFirst(),
  );
  if (!open) throw new Fault("unauthenticated", "This session has ended. Sign in again.");
}

/** The row is kept, so that its sign-in link can't be used again. */
export async function closeSession(store: Store, adminToken: string, session: string): Promise<void> {
  await store.use((db) =>
    db.updateTable("sessions").set({ hash: null }).where("hash", "=", hashOf(session, adminToken)).execute(),
  );
}
