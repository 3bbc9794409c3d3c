import type { Store } from "./store.ts";

/** How one config keeps content. */
export type Retention = {
  /** Whether it stores content at all. */
  readonly content: boolean;
  /** For how long after its last use. */
  readonly ms: number;
  /** Marks its rows in the default folder, which configs share. Null in a store that the config names. */
  readonly home: string | null;
};

/** A last use is noted to within this share of the retention, which is an hour in 30 days. */
const PRECISION = 1 / 720;

type Dated = { readonly at: number };

/** What was last used at or before this time has expired, pruned yet or not. */
export const cutoffOf = ({ ms }: Pick<Retention, "ms">): number => Date.now() - ms;

/** A row whose last use is noted as before this time is due to have it noted again. */
export const renewalTimeOf = ({ ms }: Retention): number => Date.now() - Math.round(ms * PRECISION);

export function isRenewalDue(rows: readonly Dated[], retention: Retention): boolean {
  const time = renewalTimeOf(retention);
  return rows.some(({ at }) => at < time);
}

/** Updates these rows' time of last use, if any is due for that. Most turns find none, and write nothing. */
export async function renew(
  store: Store,
  table: "memories" | "responses" | "response_items" | "response_inputs",
  rows: readonly (Dated & { readonly id: string })[],
  retention: Retention,
  owner?: string,
): Promise<void> {
  if (!isRenewalDue(rows, retention)) return;
  const ids = rows.map(({ id }) => id);
  await store.inOrder((db) =>
    db
      .updateTable(table)
      .set({ at: Date.now() })
      .where(store.oneOf("id", ids))
      .$if(owner !== undefined, (query) => query.where("owner", "=", owner ?? ""))
      .execute(),
  );
}
