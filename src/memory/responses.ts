import { sql } from "kysely";
import { Fault } from "../core/fault.ts";
import { isObject, type JsonObject, objectOf } from "../core/json.ts";
import { cutoffOf, type Retention, renew } from "../store/retention.ts";
import type { Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { ResponseInputs, type SerialisedInput } from "./response-inputs.ts";
import { storedTooLarge, unlessOver } from "./size-limit.ts";

/** A response, with the input that it added to the chain before it. */
export type StoredResponse = {
  readonly previous?: string;
  readonly input: readonly unknown[];
  readonly response: JsonObject;
  /** The id of its hidden rounds, which are deleted with it. */
  readonly memory: string;
};

type ResponseToSave = {
  readonly row: Omit<Tables["responses"], "input">;
  readonly input?: SerialisedInput;
  readonly outputIds: readonly unknown[];
};

const WHY_MISSING = {
  response: "It may have expired, been deleted, or been made with store: false.",
  item: "It may have expired, been deleted, been made with store: false, or share its id with another item.",
};

const outputOf = (response: JsonObject): JsonObject[] =>
  Array.isArray(response.output) ? response.output.filter(isObject) : [];

const isInstruction = (item: unknown) => objectOf(item).role === "system" || objectOf(item).role === "developer";

/** The responses that clients can read, continue and refer to, each visible to the key that made it. */
export class StoredResponses {
  readonly #store: Store;
  readonly #retention: Retention;
  readonly #maxBytes: number;
  readonly #inputs: ResponseInputs;
  readonly #save: (saving: ResponseToSave) => Promise<void>;

  /** `maxBytes` bounds the items that one request may bring in. */
  constructor(store: Store, retention: Retention, maxBytes: number) {
    this.#store = store;
    this.#retention = retention;
    this.#maxBytes = maxBytes;
    this.#inputs = new ResponseInputs(store, retention);
    const insert = store.statement<Tables["responses"]>((db, row) => db.insertInto("responses").values(row));
    // An id that a provider has used twice leads nowhere, since it could lead into another conversation.
    const index = store.statement<Tables["response_items"]>((db, row) =>
      db
        .insertInto("response_items")
        .values(row)
        .onConflict((conflict) => conflict.column("id").doUpdateSet({ at: row.at, response: sql.lit("") })),
    );
    this.#save = store.grouped(async (db, savings) => {
      for (const { row, input, outputIds } of savings) {
        await insert(db, { ...row, input: input ? await this.#inputs.add(db, input) : null });
        for (const id of outputIds) await index(db, { id: `${row.owner}:${id}`, at: row.at, response: row.id });
      }
    });
  }

  save(owner: string, { previous, input, response, memory }: StoredResponse): Promise<void> | undefined {
    const { content, home } = this.#retention;
    if (!content) return undefined;
    const output = outputOf(response);
    // A lone item, or what follows `previous`, repeats nothing. Instructions stay apart, as they may differ each time.
    const resent = !previous && input.length > 1;
    const opening = resent
      ? Math.max(
          input.findIndex((item) => !isInstruction(item)),
          0,
        )
      : 0;
    const row = {
      id: String(response.id),
      owner,
      home,
      at: Date.now(),
      previous: previous ?? null,
      preamble: opening ? JSON.stringify(input.slice(0, opening)) : null,
      items: JSON.stringify(resent ? output : input.concat(output)),
      response: JSON.stringify(response),
      memory,
    };
    const shared = resent ? this.#inputs.serialise(owner, input.slice(opening)) : undefined;
    return this.#save({ row, input: shared, outputIds: output.map(({ id }) => id) });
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
    await this.#store.inOrder(async (db) => {
      const deleting = db.deleteFrom("responses").where("owner", "=", owner).where("id", "=", id);
      for (const { memory, input } of await deleting.returning(["memory", "input"]).execute()) {
        await db.deleteFrom("memories").where("id", "=", memory).execute();
        await this.#inputs.release(db, input);
      }
    });
  }

  /** Every input and output item of the chain that ends with `id`, in order. The whole chain is then in use. */
  async history(owner: string, id: string): Promise<unknown[]> {
    const rows = await this.#chain(owner, id);
    if (rows.some(({ bytes }) => bytes > this.#maxBytes))
      throw storedTooLarge("previous_response_id: The responses of this chain", this.#maxBytes);
    const byId = new Map(rows.map((row) => [row.id, row]));
    const turns: unknown[][] = [];
    for (let link: string | null | undefined = id; link; link = byId.get(link)?.previous) {
      const row = byId.get(link);
      const input = row?.input ? await this.#inputs.read(row.input) : [];
      if (!row || !input || this.#expired(row)) throw this.#missing("response", link, "previous_response_id");
      turns.push(JSON.parse(row.items), input, JSON.parse(row.preamble ?? "[]"));
    }
    await renew(this.#store, "responses", rows, this.#retention, owner);
    return turns.reverse().flat();
  }

  /** Output items by id. Throws if any is unknown, or if they are too large, counting each as often as it is named. */
  async items(owner: string, ids: readonly string[]): Promise<Map<unknown, JsonObject>> {
    const keys = [...new Set(ids)].map((id) => `${owner}:${id}`);
    const entries = await this.#store.use((db) =>
      db.selectFrom("response_items").selectAll().where(this.#store.oneOf("id", keys)).execute(),
    );
    const holders = new Map(entries.map(({ id, response }) => [id, response]));
    const rows = await this.#itemsOf(owner, [...new Set(holders.values())]);
    const tooLarge = () => storedTooLarge("input: The items that are referred to", this.#maxBytes);
    const items = new Map<unknown, JsonObject>();
    for (const row of rows) {
      if (row.items === null) throw tooLarge();
      for (const item of JSON.parse(row.items))
        if (holders.get(`${owner}:${item?.id}`) === row.id) items.set(item.id, item);
    }
    const sizes = new Map([...items].map(([id, item]) => [id, JSON.stringify(item).length]));
    const unknown = ids.find((id) => !items.has(id));
    if (unknown !== undefined) throw this.#missing("item", unknown, "input");
    if (ids.reduce((sum, id) => sum + (sizes.get(id) ?? 0), 0) > this.#maxBytes) throw tooLarge();
    await renew(this.#store, "response_items", entries, this.#retention);
    await renew(this.#store, "responses", rows, this.#retention, owner);
    return items;
  }

  /** The links from `id` back, each with the `bytes` so far. It stops once those are too many. */
  #chain(owner: string, id: string) {
    const columns = ["link.id", "link.at", "link.previous", "link.preamble", "link.input", "link.items"] as const;
    const size = sql<number>`cast(octet_length(link.items) as bigint)`;
    return this.#store.use((db) =>
      db
        .withRecursive("chain(id, at, previous, preamble, input, items, bytes)", (db) =>
          db
            .selectFrom("responses as link")
            .select([...columns, size.as("bytes")])
            .where("owner", "=", owner)
            .where("id", "=", id)
            .unionAll(
              db
                .selectFrom("chain")
                .innerJoin("responses as link", "link.id", "chain.previous")
                .select([...columns, sql<number>`chain.bytes + ${size}`.as("bytes")])
                .where("owner", "=", owner)
                .where("chain.bytes", "<=", this.#maxBytes),
            ),
        )
        .selectFrom("chain")
        .selectAll()
        .execute(),
    );
  }

  /** Each of these responses' `items`, which are null if they are too large together. */
  #itemsOf(owner: string, ids: readonly string[]) {
    const wanted = sql<boolean>`owner = ${owner} and ${this.#store.oneOf("id", ids)}`;
    const items = unlessOver(this.#maxBytes, "responses", "items", wanted);
    return this.#store
      .use((db) =>
        db
          .selectFrom("responses")
          .select(["id", "at", items.as("items")])
          .where(wanted)
          .execute(),
      )
      .then((rows) => rows.filter((row) => !this.#expired(row)));
  }

  #expired({ at }: { at: number }): boolean {
    return at <= cutoffOf(this.#retention);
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
