import { randomBytes } from "node:crypto";
import { check } from "../core/check.ts";
import { Fault } from "../core/fault.ts";
import { globMatcher } from "../core/globs.ts";
import { digest, newId } from "../core/ids.ts";
import type { JsonObject } from "../core/json.ts";
import { toNanos, toUsd } from "../models/prices.ts";
import { keyOpens } from "../store/home.ts";
import type { Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { ANYONE, type Caller } from "./caller.ts";
import { LateSpend } from "./late-spend.ts";
import { KeyNames, labelsOf } from "./names.ts";
import { type KeySettings, keySettings } from "./settings.ts";
import { budgetSpend, countEarlierSpend, ledgerSpend } from "./spend.ts";

export type Key = KeySettings & {
  readonly id: string;
  /** Its name, with the end of its id if another key has that name too. */
  readonly label: string;
  readonly created_at: string;
  readonly revoked_at: string | null;
  /** In its budget's current period, or in all if it has no budget. */
  readonly spent_usd: number;
  /** What turns in flight have set aside of its budget. */
  readonly reserved_usd: number;
};

type Row = Pick<Tables["keys"], "id" | "settings" | "revoked_at">;

/** A key has 192 random bits, so a plain hash is as good as a slow one. */
const hashOf = (key: string) => digest(key, 64);

const noSuchKey = () => new Fault("not_found", "No key has that id. It starts with key_, and is not the key itself.");

const OF_ANOTHER_CONFIG =
  "This key was made for another config, or before this one was moved. The operator makes one with: conferee keys create NAME --config FILE";

/** Client keys. Each request reads its key from the store, so a new, changed or revoked key counts at once everywhere. */
export class Keys {
  /** A reload hands it on, since turns on the old engine may end at any time. */
  lateSpend = new LateSpend();
  readonly #store: Store;
  readonly #home: string | null;
  /** By id, with the settings that each was made from. */
  readonly #callers = new Map<string, { settings: string; caller: Caller }>();
  #anyExists = false;
  readonly #findAny;
  readonly #findByHash;

  constructor(store: Store, home: string | null) {
    this.#home = home;
    this.#store = store;
    this.#findAny = store.statement<object, { id: string | null }>((db) =>
      db.selectFrom("keys").select(({ fn }) => fn.max("id").as("id")),
    );
    this.#findByHash = store.statement<{ hash: string }, Row & { home: string | null }>((db, { hash }) =>
      db.selectFrom("keys").select(["id", "settings", "revoked_at", "home"]).where("hash", "=", hash),
    );
  }

  /** The key itself is returned this once, and not stored. */
  async create(given: unknown): Promise<KeySettings & { id: string; key: string }> {
    const settings = check(keySettings, given);
    const [id, key] = [newId("key"), `cfk_${randomBytes(24).toString("base64url")}`];
    const row = {
      id,
      hash: hashOf(key),
      settings: JSON.stringify(settings),
      at: Date.now(),
      revoked_at: null,
      window_at: 0,
      window_count: 0,
      home: this.#home,
    };
    await this.#store.transaction((db) => db.insertInto("keys").values(row).execute(), { sync: true });
    return { id, key, ...settings };
  }

  async revoke(id: string): Promise<{ id: string; revoked: true }> {
    const { numUpdatedRows } = await this.#store.transaction(
      (db) =>
        db
          .updateTable("keys")
          .set(({ fn, val }) => ({ revoked_at: fn.coalesce("revoked_at", val(Date.now())) }))
          .where("id", "=", id)
          .executeTakeFirst(),
      { sync: true },
    );
    if (!numUpdatedRows) throw noSuchKey();
    return { id, revoked: true };
  }

  /** Changes the settings that are given, where null lifts a limit. The key's secret and history stay. */
  async update(id: string, changes: JsonObject): Promise<Key> {
    await this.#store.transaction(
      async (db) => {
        // Reading with a write locks the row, so that of two edits at once neither is lost.
        const row = await db.updateTable("keys").set({ id }).where("id", "=", id).returningAll().executeTakeFirst();
        if (!row) throw noSuchKey();
        if (row.revoked_at) throw new Fault("conflict", "This key has been revoked, so it can't be changed.");
        const old: KeySettings = JSON.parse(row.settings);
        const periodGoes = changes.budget_usd === null && { budget_period: "total" };
        const settings = check(keySettings, { ...old, ...periodGoes, ...changes });
        await db
          .updateTable("keys")
          .set({ settings: JSON.stringify(settings) })
          .where("id", "=", id)
          .execute();
        if (settings.budget_usd != null && (old.budget_usd == null || old.budget_period !== settings.budget_period))
          await countEarlierSpend(db, id, settings.budget_period);
      },
      { sync: true },
    );
    return (await this.list()).find((key) => key.id === id) as Key;
  }

  async list(): Promise<Key[]> {
    const { rows, inLedger, underBudget } = await this.#store.use(async (db) => ({
      rows: await db.selectFrom("keys").select(["id", "settings", "at", "revoked_at"]).orderBy("id").execute(),
      inLedger: await ledgerSpend(db, "total"),
      underBudget: await budgetSpend(db),
    }));
    const keys = rows.map(({ id, settings, at, revoked_at }) => ({
      id,
      ...(JSON.parse(settings) as KeySettings),
      created_at: new Date(at).toISOString(),
      revoked_at: revoked_at ? new Date(revoked_at).toISOString() : null,
    }));
    const labels = labelsOf(keys);
    return keys.map((key) => {
      const { spent, reserved } =
        key.budget_usd == null
          ? { spent: inLedger.get(key.id) ?? 0, reserved: 0 }
          : underBudget(key.id, key.budget_period);
      return { ...key, label: labels.get(key.id) ?? key.name, spent_usd: toUsd(spent), reserved_usd: toUsd(reserved) };
    });
  }

  names(): Promise<KeyNames> {
    return KeyNames.in(this.#store);
  }

  /** Whether a key has ever been made. Revoking the last one doesn't open the gateway again. */
  async anyExists(): Promise<boolean> {
    this.#anyExists ||= Boolean((await this.#store.use((db) => this.#findAny(db, {})))[0]?.id);
    return this.#anyExists;
  }

  /** Throws `unauthenticated` unless one of the candidates is a live key. */
  async authenticate(candidates: readonly string[]): Promise<Caller> {
    for (const key of candidates) {
      const [row] = await this.#store.use((db) => this.#findByHash(db, { hash: hashOf(key) }));
      if (row && !keyOpens(row.home, this.#home)) throw new Fault("unauthenticated", OF_ANOTHER_CONFIG);
      if (row) return this.#callerFrom(row);
    }
    const problem = candidates.length
      ? "That is not one of this gateway's keys"
      : "Send a key as a Bearer token or in x-api-key";
    throw new Fault("unauthenticated", `${problem}. The operator makes one with: conferee keys create NAME`);
  }

  /** The caller behind work that outlives its request, such as a run. Its budget has been charged for its last turn. */
  async callerOf(owner: string): Promise<Caller> {
    if (!owner) return ANYONE;
    const find = this.#store.use((db) =>
      db.selectFrom("keys").select(["id", "settings", "revoked_at"]).where("id", "=", owner).executeTakeFirstOrThrow(),
    );
    const caller = this.#callerFrom(await find);
    if (this.lateSpend.isOwedBy(caller)) await this.countLateSpend();
    return caller;
  }

  /** Rejects if the store fails. */
  countLateSpend(): Promise<void> {
    return this.lateSpend.count(this.#store);
  }

  #callerFrom({ id, settings, revoked_at }: Row): Caller {
    if (revoked_at) throw new Fault("unauthenticated", "This key has been revoked.");
    const known = this.#callers.get(id);
    if (known?.settings === settings) return known.caller;
    const caller = callerWith(id, JSON.parse(settings));
    this.#callers.set(id, { settings, caller });
    return caller;
  }
}

const callerWith = (
  owner: string,
  { name, models, budget_usd, budget_period, rpm, approver }: KeySettings,
): Caller => ({
  owner,
  name,
  listsModel: models ? globMatcher(models) : undefined,
  budget: budget_usd == null ? undefined : { nanos: toNanos(budget_usd), period: budget_period },
  rpm: rpm ?? undefined,
  approver,
});
