import { LRUCache } from "lru-cache";
import { parseExact } from "../../core/exact-json.ts";
import type { Entry } from "../state/facts.ts";

const KEPT_CHARACTERS = 32_000_000;
const IDLE_MS = 600_000;

/** `lastRow` is the last entry as it is stored, and `size` the characters of them all. */
type Known = { readonly entries: readonly Entry[]; readonly lastRow: string; readonly size: number };

/** A run's entries after the `after`th, as they are stored. */
type ReadRows = (run: string, after: number) => Promise<readonly string[]>;

export const entryOf = (row: string) => parseExact(row) as Entry;

/**
 * A run with a caller's tools is read several times for each call, so its entries are kept and only the new ones are
 * fetched. Other runs' are not: the library hands them to programs, which may change them.
 */
export class RecentJournals {
  readonly #readRows: ReadRows;
  readonly #known = new LRUCache<string, Known>({
    maxSize: KEPT_CHARACTERS,
    sizeCalculation: ({ size }) => size,
    ttl: IDLE_MS,
    ttlAutopurge: true,
  });

  constructor(readRows: ReadRows) {
    this.#readRows = readRows;
  }

  async entriesOf(run: string): Promise<readonly Entry[]> {
    const now = (await this.#caughtUp(run)) ?? extended(undefined, await this.#readRows(run, 0));
    const [first] = now.entries;
    const hasEnded = now.entries.findLast(({ type }) => type !== "interrupted")?.type === "ended";
    if (first?.type === "started" && first.tools && !hasEnded) this.#known.set(run, now);
    else this.#known.delete(run);
    return now.entries;
  }

  /** The last entry is fetched again, since a database that crashes can lose entries and take others in their place. */
  async #caughtUp(run: string): Promise<Known | undefined> {
    const known = this.#known.get(run);
    if (!known) return undefined;
    const [lastRow, ...added] = await this.#readRows(run, known.entries.length - 1);
    return lastRow === known.lastRow ? extended(known, added) : undefined;
  }
}

const extended = (known: Known | undefined, rows: readonly string[]): Known => ({
  entries: (known?.entries ?? []).concat(rows.map(entryOf)),
  lastRow: rows.at(-1) ?? known?.lastRow ?? "",
  size: rows.reduce((size, row) => size + row.length, known?.size ?? 0),
});
