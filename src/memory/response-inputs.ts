import { hash } from "node:crypto";
import { cutoffOf, isRenewalDue, type Retention, renew } from "../store/retention.ts";
import type { Db, Store } from "../store/store.ts";

/** A request's input, ready to store. `ids` names each of its beginnings: the first item, the first two, and so on. */
export type SerialisedInput = { readonly items: readonly string[]; readonly ids: readonly string[] };

/**
 * The inputs of stored responses. A client that resends its history repeats its last input, so each row holds only the
 * items that an input adds to the longest one stored before it, which is its `parent`.
 */
export class ResponseInputs {
  readonly #store: Store;
  readonly #retention: Retention;

  constructor(store: Store, retention: Retention) {
    this.#store = store;
    this.#retention = retention;
  }

  serialise(owner: string, input: readonly unknown[]): SerialisedInput {
    const items = input.map((item) => JSON.stringify(item));
    let id = `${this.#retention.home} ${owner}`;
    const ids = items.map((item) => {
      id = hash("sha256", id + hash("sha256", item, "base64url"), "base64url");
      return id;
    });
    return { items, ids };
  }

  /** Returns the input's id, or null for an empty one. Call it, and `release`, only in a group commit. */
  async add(db: Db, { items, ids }: SerialisedInput): Promise<string | null> {
    const id = ids.at(-1);
    if (!id) return null;
    const ancestry = await this.#longestStored(db, ids);
    const at = Date.now();
    if (isRenewalDue(ancestry, this.#retention)) {
      const used = ancestry.map((row) => row.id);
      await db.updateTable("response_inputs").set({ at }).where(this.#store.oneOf("id", used)).execute();
    }
    const parent = ancestry[0]?.id ?? null;
    if (parent === id) return id;
    const added = items.slice(ids.indexOf(parent ?? "") + 1);
    const row = { id, parent, at, items: `[${added.join()}]`, home: this.#retention.home };
    await db
      .insertInto("response_inputs")
      .values(row)
      .onConflict((conflict) => conflict.column("id").doUpdateSet(row))
      .execute();
    return id;
  }

  /** Deletes as much of an input as no response has any more. */
  async release(db: Db, input: string | null): Promise<void> {
    for (let id = input; id; ) {
      const deleted: { parent: string | null } | undefined = await db
        .deleteFrom("response_inputs")
        .where("id", "=", id)
        .where(({ not, exists }) => not(exists(db.selectFrom("responses").select("id").where("input", "=", id))))
        .where(({ not, exists }) =>
          not(exists(db.selectFrom("response_inputs as child").select("child.id").where("child.parent", "=", id))),
        )
        .returning("parent")
        .executeTakeFirst();
      id = deleted?.parent ?? null;
    }
  }

  /** Undefined if any of it has expired. */
  async read(id: string): Promise<unknown[] | undefined> {
    const columns = ["input.id", "input.parent", "input.at", "input.items"] as const;
    const rows = await this.#store.use((db) =>
      db
        .withRecursive("line(id, parent, at, items)", (db) =>
          db
            .selectFrom("response_inputs as input")
            .select(columns)
            .where("id", "=", id)
            .unionAll(
              db.selectFrom("line").innerJoin("response_inputs as input", "input.id", "line.parent").select(columns),
            ),
        )
        .selectFrom("line")
        .selectAll()
        .execute(),
    );
    const ancestry = ancestryOf(id, this.#live(rows));
    if (!ancestry) return undefined;
    await renew(this.#store, "response_inputs", ancestry, this.#retention);
    return ancestry.reverse().flatMap(({ items }) => JSON.parse(items));
  }

  /** The rows of the longest of these inputs that is stored, last first. */
  async #longestStored(db: Db, ids: readonly string[]) {
    const finding = db.selectFrom("response_inputs").select(["id", "parent", "at"]).where(this.#store.oneOf("id", ids));
    const rows = this.#live(await finding.execute());
    return ancestryOf(ids.findLast((id) => rows.has(id)) ?? null, rows) ?? [];
  }

  #live<Row extends { id: string; at: number }>(rows: readonly Row[]): Map<string, Row> {
    const cutoff = cutoffOf(this.#retention);
    return new Map(rows.filter(({ at }) => at > cutoff).map((row) => [row.id, row]));
  }
}

/** A row and its ancestors, or undefined if one is missing. */
function ancestryOf<Row extends { parent: string | null }>(last: string | null, rows: ReadonlyMap<string, Row>) {
  const ancestry: Row[] = [];
  for (let id = last; id; ) {
    const row = rows.get(id);
    if (!row) return undefined;
    ancestry.push(row);
    id = row.parent;
  }
  return ancestry;
}
