import { randomBytes } from "node:crypto";
import * as z from "zod";
import { check } from "../core/check.ts";
import { Fault } from "../core/fault.ts";
import { globMatcher } from "../core/globs.ts";
import { digest, newId } from "../core/ids.ts";
import { toNanos, toUsd } from "../models/prices.ts";
import type { Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { ANYONE, type Caller, PERIODS, periodNow } from "./caller.ts";

const keySettings = z
  .strictObject({
    name: z
      .string()
      .trim()
      .regex(/^\P{C}{1,100}$/u, "a name is 1 to 100 printable characters"),
    models: z.array(z.string().trim().min(1).max(256)).max(200).nullish(),
    budget_usd: z.number().nonnegative().max(1e6).nullish(),
    budget_period: z.enum(PERIODS).default("total"),
    rpm: z.int().positive().max(1e9).nullish(),
  })
  .refine(({ budget_usd, budget_period }) => budget_usd != null || budget_period === "total", {
    path: ["budget_period"],
    error: "a period limits nothing without a budget",
  });
type Settings = z.infer<typeof keySettings>;

export type Key = Settings & {
  readonly id: string;
  readonly created_at: string;
  readonly revoked_at: string | null;
  /** In the current period, counting what turns in flight have reserved. Null for a key without a budget. */
  readonly spent_usd: number | null;
};

type Row = Pick<Tables["keys"], "id" | "settings" | "revoked_at">;

/** A key has 192 random bits, so a plain hash is as good as a slow one. */
const hashOf = (key: string) => digest(key, 64);

/** Client keys. Nothing about them is cached that could change, so a new or revoked key counts at once everywhere. */
export class Keys {
  readonly #store: Store;
  readonly #callers = new Map<string, Caller>();
  #anyExists = false;
  readonly #findAny;
  readonly #findByHash;

  constructor(store: Store) {
    this.#store = store;
    this.#findAny = store.statement<object, { id: string | null }>((db) =>
      db.selectFrom("keys").select(({ fn }) => fn.max("id").as("id")),
    );
    this.#findByHash = store.statement<{ hash: string }, Row>((db, { hash }) =>
      db.selectFrom("keys").select(["id", "settings", "revoked_at"]).where("hash", "=", hash),
    );
  }

  /** The key itself is returned this once, and not stored. */
  async create(given: unknown): Promise<Settings & { id: string; key: string }> {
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
    if (!numUpdatedRows)
      throw new Fault("not_found", "No key has that id. It starts with key_, and is not the key itself.");
    return { id, revoked: true };
  }

  async list(): Promise<Key[]> {
    const rows = await this.#store.use((db) =>
      db
        .selectFrom("keys")
        .leftJoin("key_spend", (join) =>
          join.onRef("key_spend.owner", "=", "keys.id").on("key_spend.period", "in", PERIODS.map(periodNow)),
        )
        .select(["id", "settings", "at", "revoked_at", "spent"])
        .orderBy("id")
        .execute(),
    );
    return rows.map(({ id, settings: json, at, revoked_at, spent }) => {
      const settings: Settings = JSON.parse(json);
      const times = {
        created_at: new Date(at).toISOString(),
        revoked_at: revoked_at ? new Date(revoked_at).toISOString() : null,
      };
      return { id, ...settings, ...times, spent_usd: settings.budget_usd == null ? null : toUsd(spent ?? 0) };
    });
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
      if (row) return this.#callerFrom(row);
    }
    const problem = candidates.length
      ? "That is not one of this gateway's keys"
      : "Send a key as a Bearer token or in x-api-key";
    throw new Fault("unauthenticated", `${problem}. The operator makes one with: conferee keys create NAME`);
  }

  /** The caller behind work that outlives its request, such as a run. */
  async callerOf(owner: string): Promise<Caller> {
    if (!owner) return ANYONE;
    const find = this.#store.use((db) =>
      db.selectFrom("keys").select(["id", "settings", "revoked_at"]).where("id", "=", owner).executeTakeFirstOrThrow(),
    );
    return this.#callerFrom(await find);
  }

  #callerFrom({ id, settings, revoked_at }: Row): Caller {
    if (revoked_at) throw new Fault("unauthenticated", "This key has been revoked.");
    const caller = this.#callers.get(id) ?? callerWith(id, JSON.parse(settings));
    this.#callers.set(id, caller);
    return caller;
  }
}

const callerWith = (owner: string, { models, budget_usd, budget_period, rpm }: Settings): Caller => ({
  owner,
  lists: models ? globMatcher(models) : undefined,
  budget: budget_usd == null ? undefined : { nanos: toNanos(budget_usd), period: budget_period },
  rpm: rpm ?? undefined,
});
