import { sql } from "kysely";
import { Fault } from "../core/fault.ts";
import type { Store } from "../store/store.ts";
import type { Caller } from "./caller.ts";

const MINUTE_MS = 60_000;

/** Counts a request against its key's rate. Each test is one statement with its count, so racing replicas are safe. */
export async function countRequest(store: Store, { owner, rpm }: Caller): Promise<void> {
  if (rpm === undefined) return;
  const now = Date.now();
  const lapsed = sql`window_at <= ${now - MINUTE_MS}`;
  const { window_at, window_count } = await store.use((db) =>
    db
      .updateTable("keys")
      .set({
        window_at: sql`case when ${lapsed} then ${now} else window_at end`,
        window_count: sql`case when ${lapsed} then 1 else window_count + 1 end`,
      })
      .where("id", "=", owner)
      .returning(["window_at", "window_count"])
      .executeTakeFirstOrThrow(),
  );
  if (window_count <= rpm) return;
  throw new Fault("rate_limited", `This key is limited to ${rpm} requests a minute.`, {
    retryAfterMs: window_at + MINUTE_MS - now,
  });
}
