import { sql } from "kysely";
import { Fault } from "../core/fault.ts";
import { isObject, type JsonObject } from "../core/json.ts";
import type { Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import type { Retention } from "./memory.ts";

/** A response, with the input that it added to the chain before it. */
export type StoredResponse = {
  readonly previous?: string;
  readonly input: readonly unknown[];
  readonly response: JsonObject;
  /** The id of its hidden rounds, which are deleted with it. */
  readonly memory: string;
};

const WHY_MISSING = {
  response: "It may have expired, been deleted, or been made with store: false.",
  item: "It may have expired, been deleted, been made with store: false, or share its id with another item.",
};

const outputOf = (response: JsonObject): JsonObject[] =>
  Array.isArray(response.output) ? response.output.filter(isObject) : [];

/** The responses that clients can read, continue and refer to, each visible to the key that made it. */
export class StoredResponses {
  readonly #store: Store;
  readonly #retention: Retention;
  readonly #save: (entry: StoredResponse & { owner: string }) => Promise<void>;

  constructor(store: Store, retention: Retention) {
    this.#store = store;
    this.#retention = retention;
    const insert = store.statement<Tables["responses"]>((db, row) => db.insertInto("responses").values(row));
    // An id that a provider has used twice leads nowhere, since it could lead into another conversation.
    const index = store.statement<Tables["response_items"]>((db, row) =>
      db
        .insertInto("response_items")
        .values(row)
        .onConflict((conflict) => conflict.column("id").doUpdateSet({ at: row.at, response: sql.lit("") })),
    );
    this.#save = store.grouped(async (db, entries) => {
      for (const { owner, previous = null, input, response, memory } of entries) {
        const [id, at] = [String(response.id), Date.now()];
        const items = JSON.stringify(input.concat(outputOf(response)));
        await insert(db, { id, owner, at, previous, items, memory, response: JSON.stringify(response) });
        for (const item of outputOf(response)) await index(db, { id: `${owner}:${item.id}`, at, response: id });
      }
    });
  }

  save(owner: string, entry: StoredResponse): Promise<void> | undefined {
    return this.#retention.content ? this.#save({ ...entry, owner }) : undefined;
  }

  async read(owner: string, id: string): Promise<JsonObject> {
    const row = await this.#store.use((db) =>
      db
        .selectFrom("responses")
        .select(["response", "at"])
        .where("owner", "=", owner)
        .where("id", "=", id)
        .executeTakeFirst(),
    );
    if (!row || this.#expired(row)) throw this.#missing("response", id);
    return JSON.parse(row.response);
  }

  async delete(owner: string, id: string): Promise<void> {
    await this.read(owner, id);
    await this.#store.transaction(async (db) => {
      const deleting = db.deleteFrom("responses").where("owner", "=", owner).where("id", "=", id);
      for (const { memory } of await deleting.returning("memory").execute())
        await db.deleteFrom("memories").where("id", "=", memory).execute();
    });
  }

  /** Every input and output item of the chain that ends with `id`, in order. */
  async history(owner: string, id: string): Promise<unknown[]> {
    const columns = ["responses.id", "responses.at", "responses.previous", "responses.items"] as const;
    const rows = await this.#store.use((db) =>
      db
        .withRecursive("chain(id, at, previous, items)", (db) =>
          db
            .selectFrom("responses")
            .select(columns)
            .where("owner", "=", owner)
            .where("id", "=", id)
            .unionAll(
              db
                .selectFrom("chain")
                .innerJoin("responses", "responses.id", "chain.previous")
                .select(columns)
                .where("owner", "=", owner),
            ),
        )
        .selectFrom("chain")
        .selectAll()
        .execute(),
    );
    const byId = new Map(rows.map((row) => [row.id, row]));
    const turns: unknown[][] = [];
    for (let link: string | null | undefined = id; link; link = byId.get(link)?.previous) {
      const row = byId.get(link);
      if (!row || this.#expired(row)) throw this.#missing("response", link, "previous_response_id");
      turns.push(JSON.parse(row.items));
    }
    return turns.reverse().flat();
  }

  /** Output items by id. Throws if any is unknown. */
  async items(owner: string, ids: readonly string[]): Promise<Map<unknown, JsonObject>> {
    const keys = ids.map((id) => `${owner}:${id}`);
    const rows = await this.#store.use((db) =>
      db
        .selectFrom("responses")
        .select(["response", "at"])
        .where("owner", "=", owner)
        .where("id", "in", db.selectFrom("response_items").select("response").where(this.#store.oneOf("id", keys)))
        .execute(),
    );
    const output = rows.filter((row) => !this.#expired(row)).flatMap((row) => outputOf(JSON.parse(row.response)));
    const items = new Map(output.map((item) => [item.id, item]));
    const unknown = ids.find((id) => !items.has(id));
    if (unknown !== undefined) throw this.#missing("item", unknown, "input");
    return items;
  }

  #expired({ at }: { at: number }): boolean {
    return at + this.#retention.ms <= Date.now();
  }

  #missing(what: keyof typeof WHY_MISSING, id: string, param?: string): Fault {
    const why = this.#retention.content
      ? WHY_MISSING[what]
      : "This gateway stores no content, so send the whole history.";
    return new Fault(
      "not_found",
      `${param ? `${param}: ` : ""}No ${what} with the id ${JSON.stringify(id.slice(0, 100))} is stored. ${why}`,
      { param },
    );
  }
}
