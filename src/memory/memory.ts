import { type Message, marksIn, type Part } from "../core/transcript.ts";
import type { Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { ReplyKeys } from "./replies.ts";
import { type ReplyRecord, restore } from "./restore.ts";

/** Whether content is stored, and for how long. */
export type Retention = { readonly content: boolean; readonly ms: number };

export type RecallResult = {
  /** The history with its hidden rounds back in place. */
  readonly messages: readonly Message[];
  /** The conversation of the latest reply that was found. */
  readonly conversation?: string;
  readonly restored: number;
  /** Replies of ours whose record is gone. */
  readonly misses: number;
  /** The id of the record for a reply that showed the client these parts. */
  idFor(shown: readonly Part[]): string;
  /** Stores what the turn added. Resolves once committed. */
  remember(id: string, added: readonly Message[], conversation?: string): Promise<void>;
};

/** Keeps what clients don't send back: hidden rounds, private reasoning, and which checkpoints have fired. */
export class Memory {
  readonly #store: Store;
  readonly #retention: Retention;
  readonly #save: (row: Tables["memories"]) => Promise<void>;
  readonly #forget: (id: string) => Promise<void>;

  constructor(store: Store, retention: Retention) {
    this.#store = store;
    this.#retention = retention;
    const upsert = store.statement<Tables["memories"]>((db, row) =>
      db
        .insertInto("memories")
        .values(row)
        .onConflict((conflict) => conflict.column("id").doUpdateSet(row)),
    );
    this.#save = store.grouped(async (db, rows) => {
      for (const row of rows) await upsert(db, row);
    });
    const remove = store.statement<{ id: string }>((db, { id }) => db.deleteFrom("memories").where("id", "=", id));
    this.#forget = store.grouped(async (db, ids) => {
      for (const id of ids) await remove(db, { id });
    });
  }

  /**
   * One query, however long the history. `owner` is the client key that the records belong to, and `named` the client's
   * name for the conversation.
   */
  async recall(owner: string, visible: readonly Message[], named?: string): Promise<RecallResult> {
    const keys = new ReplyKeys(visible, named);
    const records = await this.#find(keys.spans.map(({ key }) => `${owner}:${key}`));
    const messages: Message[] = [];
    const copy = (from: readonly Message[]) => {
      for (const message of from) messages.push(message);
    };
    let [next, restored, misses] = [0, 0, 0];
    let conversation: string | undefined;
    let tail: readonly Message[] = [];
    for (const { start, end, key, minted } of keys.spans) {
      const record = records.get(`${owner}:${key}`);
      const reply = record ? restore(visible.slice(start, end), record) : visible.slice(start, end);
      copy(visible.slice(next, start));
      copy(reply);
      next = end;
      if (start === keys.tailStart) tail = reply;
      conversation = record?.conversation ?? conversation;
      if (record?.messages) restored += 1;
      if (!record && minted) misses += 1;
    }
    copy(visible.slice(next));

    const remember: RecallResult["remember"] = (id, added, conversation) => {
      const whole = tail.concat(added);
      // An earlier reply that read the same may have left hidden rounds, and they are not this one's.
      if (!conversation && !whole.some(holdsPrivateData)) return this.#forget(id);
      const record: ReplyRecord = this.#retention.content
        ? { conversation, messages: whole }
        : { conversation, marks: marksIn(whole) };
      return this.#save({ id, at: Date.now(), record: JSON.stringify(record) });
    };
    return { messages, conversation, restored, misses, remember, idFor: (shown) => `${owner}:${keys.next(shown).key}` };
  }

  async #find(ids: readonly string[]): Promise<Map<string, ReplyRecord>> {
    if (!ids.length) return new Map();
    const rows = await this.#store.use((db) =>
      db
        .selectFrom("memories")
        .select(["id", "record"])
        .where(this.#store.oneOf("id", ids))
        .where(({ eb }) => eb(eb("at", "+", this.#retention.ms), ">", Date.now()))
        .execute(),
    );
    return new Map(rows.map(({ id, record }) => [id, JSON.parse(record)]));
  }
}

/** Plain text needs no record. Calls may carry signatures and minted ids. */
const holdsPrivateData = ({ parts, wire, afresh }: Message): boolean =>
  afresh === true ||
  Object.keys(wire?.json ?? {}).length > 0 ||
  parts.some((part) => part.kind !== "text" || part.wire?.container?.phase != null);
